#include "core/base/system/damaged_files.h"

#include "core/base/clock.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

namespace sandpiper {
namespace {

constexpr std::string_view damageMark = ".damaged-";

} // namespace

Result<std::string> setAside(const std::string &file)
{
    std::string aside = fmt::format("{}{}{:.10}-{}", file, damageMark, formatLocal(now()), randomHex(8));
    if (std::rename(file.c_str(), aside.c_str()) != 0)
        return failSystem(printable(file) + " is damaged, and could not be set aside", errno);
    return aside;
}

std::vector<Error> filesSetAsideIn(const std::string &folder)
{
    std::set<std::filesystem::path> files;
    std::error_code ended;
    for (std::filesystem::directory_iterator next(folder, ended); !ended && next != end(next); next.increment(ended)) {
        const std::string name = next->path().filename();
        if (contains(name, damageMark) && !name.ends_with("-wal"))
            files.insert(next->path());
    }
    std::vector<Error> notices;
    notices.reserve(files.size());
    for (const std::filesystem::path &file : files)
        notices.push_back(
            {ErrorKind::Malformed,
             "A damaged file was set aside as " + printable(file.string()) + ", and a new one was started.",
             {},
             "Move or delete the damaged file to clear this notice."});
    return notices;
}

} // namespace sandpiper
