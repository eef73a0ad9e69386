#include "core/base/system/proc_stat.h"

#include "core/base/text.h"

namespace sandpiper {

std::optional<ProcStat> ProcStat::parse(std::string_view line)
{
    // The name is in brackets and may hold anything, brackets included.
    const size_t nameStart = line.find('(');
    const size_t nameEnd = line.rfind(')');
    if (nameEnd == std::string::npos || nameStart > nameEnd)
        return std::nullopt;

    // Numbered as in proc(5), where the first field after the name is the third.
    const std::vector<std::string> fields = split(line.substr(nameEnd + 1), ' ');
    const auto field = [&fields](size_t number) {
        return number - 3 < fields.size() ? parseInteger<std::uint64_t>(fields[number - 3]).value_or(0) : 0;
    };
    // Linux reports these times in hundredths of a second.
    const auto time = [&field](size_t user) { return std::chrono::milliseconds(10 * (field(user) + field(user + 1))); };
    return ProcStat{.id = parseInteger<int>(trimmed(line.substr(0, nameStart))).value_or(0),
                    .parent = static_cast<int>(field(4)),
                    .name = std::string(line.substr(nameStart + 1, nameEnd - nameStart - 1)),
                    // A program whose first thread has ended looks like a zombie while its other threads run on.
                    .hasEnded = !fields.empty() && fields.front() == "Z" && field(20) <= 1,
                    .cpuTime = time(14),
                    .childrenCpuTime = time(16),
                    .startedAt = field(22),
                    .residentPages = field(24)};
}

} // namespace sandpiper
