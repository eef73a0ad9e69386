#include "core/assurance/kernel_view.h"

#include "core/base/path.h"
#include "core/base/system/cgroups.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sandpiper {
namespace {

/// By the controller that has them under cgroup v1. Under v2 they are all in one folder.
const std::multimap<std::string, std::string> limitFiles = {{"memory", "memory.max"},
                                                            {"memory", "memory.swap.max"},
                                                            {"memory", "memory.limit_in_bytes"},
                                                            {"memory", "memory.memsw.limit_in_bytes"},
                                                            {"pids", "pids.max"},
                                                            {"cpu", "cpu.max"},
                                                            {"cpu", "cpu.cfs_quota_us"},
                                                            {"cpu", "cpu.cfs_period_us"}};

constexpr std::string_view fileMark = "==> ";

/// The kernel writes a blank or a backslash in a path as three octal digits.
std::string withoutOctalEscapes(std::string_view text)
{
    std::string plain;
    for (size_t at = 0; at < text.size(); ++at) {
        const auto code = text[at] == '\\' ? parseInteger<unsigned char>(text.substr(at + 1, 3), 8) : std::nullopt;
        plain += code ? static_cast<char>(*code) : text[at];
        at += code ? 3 : 0;
    }
    return plain;
}

} // namespace

Result<KernelView> KernelView::fromOutside(int process)
{
    const auto read = [process](const char *name) {
        return readFile(fmt::format("/proc/{}/{}", process, name), 4 * mebibyte);
    };
    KernelView view;
    view.m_isFromOutside = true;
    view.m_files["status"] = SP_TRY(read("status"));
    view.m_files["mountinfo"] = SP_TRY(read("mountinfo"));
    for (const auto &[controller, file] : limitFiles) {
        const std::optional<std::string> folder = cgroupFolderOf(process, controller);
        if (folder && fileExists(path::join(*folder, file)))
            view.m_files[file] = readFile(path::join(*folder, file), 64 * kibibyte).value_or("");
    }
    return view;
}

std::string KernelView::script()
{
    std::string files = "/proc/self/status /proc/self/mountinfo";
    for (const auto &[controller, file] : limitFiles)
        files += fmt::format(" /sys/fs/cgroup/{1} /sys/fs/cgroup/{0}/{1}", controller, file);
    return fmt::format(R"(for f in {}; do [ -r $f ] && echo "{}$f" && cat $f; done; exit 0)", files, fileMark);
}

Result<KernelView> KernelView::fromInside(std::string_view output)
{
    KernelView view;
    std::string file;
    for (const std::string &line : split(output, '\n')) {
        if (line.starts_with(fileMark))
            file = path::name(line);
        else
            view.m_files[file] += line + '\n';
    }
    if (view.status("Uid").empty())
        return fail(ErrorKind::Failed, "The kernel's process information could not be read inside the sandbox.");
    return view;
}

std::vector<std::string> KernelView::status(const std::string &name) const
{
    const auto file = m_files.find("status");
    for (const std::string &line : split(file == m_files.end() ? "" : file->second, '\n')) {
        if (line.starts_with(name + ":"))
            return split(std::string_view(line).substr(name.size() + 1), '\t');
    }
    return {};
}

std::vector<KernelView::MountPoint> KernelView::mounts() const
{
    std::vector<MountPoint> all;
    const auto file = m_files.find("mountinfo");
    for (const std::string &line : split(file == m_files.end() ? "" : file->second, '\n')) {
        const std::vector<std::string> words = split(line, ' ');
        const auto dash = std::ranges::find(words, "-");
        if (dash - words.begin() < 6 || words.end() - dash < 3)
            continue;
        MountPoint &mount =
            all.emplace_back(MountPoint{withoutOctalEscapes(words[4]), dash[1], words[5].starts_with("rw")});
        for (const std::string &option : split(words.back(), ',')) {
            if (const auto size = parseSize(option.starts_with("size=") ? option.substr(5) : ""))
                mount.size = *size;
        }
    }
    return all;
}

std::optional<std::uint64_t> KernelView::limitIn(const std::string &file, size_t word) const
{
    const auto found = m_files.find(file);
    const std::vector<std::string> words =
        split(trimmed(found == m_files.end() ? "" : std::string_view(found->second)), ' ');
    if (word >= words.size())
        return std::nullopt;
    // Under cgroup v1, no limit is -1 or the largest number of whole pages.
    const std::optional<std::uint64_t> number = parseInteger<std::uint64_t>(words[word]);
    return words[word] == "max" || words[word] == "-1" || number > (1ULL << 62) ? unlimited : number;
}

std::optional<std::uint64_t> KernelView::memoryLimit() const
{
    return m_files.contains("memory.max") ? limitIn("memory.max") : limitIn("memory.limit_in_bytes");
}

std::optional<std::uint64_t> KernelView::swapLimit() const
{
    const std::optional<std::uint64_t> together = limitIn("memory.memsw.limit_in_bytes");
    if (!together || !memoryLimit())
        return limitIn("memory.swap.max");
    return together == unlimited ? unlimited : *together - std::min(*together, *memoryLimit());
}

std::optional<std::uint64_t> KernelView::processLimit() const
{
    return limitIn("pids.max");
}

std::optional<double> KernelView::cpuLimit() const
{
    const bool isUnified = m_files.contains("cpu.max");
    const auto quota = isUnified ? limitIn("cpu.max") : limitIn("cpu.cfs_quota_us");
    const auto period = isUnified ? limitIn("cpu.max", 1) : limitIn("cpu.cfs_period_us");
    if (!quota || period.value_or(0) == 0)
        return std::nullopt;
    return quota == unlimited ? INFINITY : static_cast<double>(*quota) / static_cast<double>(*period);
}

} // namespace sandpiper
