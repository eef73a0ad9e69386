#include "core/backends/local/process_tree.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <map>
#include <unistd.h>

namespace sandpiper::local {

std::optional<ProcessTree::Member> ProcessTree::readMember(pid_t id)
{
    const std::string line = readFile(fmt::format("/proc/{}/stat", id), 4 * kibibyte).value_or("");
    // The name is in brackets and may hold anything, brackets included.
    const size_t nameStart = line.find('(') + 1;
    const size_t nameEnd = line.rfind(')');
    if (nameEnd == std::string::npos)
        return std::nullopt;

    // Numbered as in proc(5), where the first field after the name is the third.
    const std::vector<std::string> fields = split(line.substr(nameEnd + 1), ' ');
    const auto field = [&fields](size_t number) {
        return number - 3 < fields.size() ? parseInteger<std::uint64_t>(fields[number - 3]).value_or(0) : 0;
    };
    return Member{.id = id,
                  .parent = static_cast<pid_t>(field(4)),
                  .name = line.substr(nameStart, nameEnd - nameStart),
                  .cpuTicks = field(14) + field(15) + field(16) + field(17),
                  .residentPages = field(24)};
}

Result<ProcessTree> ProcessTree::of(pid_t root)
{
    const Descriptor proc = SP_TRY(openFolder("/proc"));
    const std::vector<std::string> names = SP_TRY(namesIn(proc, SIZE_MAX));
    ProcessTree tree;
    std::multimap<pid_t, Member> byParent;
    for (const std::string &name : names) {
        const auto id = parseInteger<pid_t>(name);
        if (const std::optional<Member> member = id ? readMember(*id) : std::nullopt) {
            if (id == root)
                tree.m_members.push_back(*member);
            else
                byParent.emplace(member->parent, *member);
        }
    }
    if (tree.m_members.empty())
        return fail(ErrorKind::NotFound, "The sandbox's processes cannot be seen from here.");

    for (size_t visited = 0; visited < tree.m_members.size(); ++visited) {
        const auto [first, last] = byParent.equal_range(tree.m_members[visited].id);
        for (auto child = first; child != last; ++child)
            tree.m_members.push_back(child->second);
    }
    return tree;
}

Usage ProcessTree::usage() const
{
    std::uint64_t ticks = 0;
    std::uint64_t pages = 0;
    for (const Member &member : m_members) {
        ticks += member.cpuTicks;
        pages += member.residentPages;
    }
    return {.memoryBytes = pages * sysconf(_SC_PAGESIZE),
            .processes = m_members.size(),
            .cpuTime = std::chrono::nanoseconds(1s) / sysconf(_SC_CLK_TCK) * static_cast<std::int64_t>(ticks)};
}

std::vector<Process> ProcessTree::processes() const
{
    std::vector<Process> all;
    for (const Member &member : m_members) {
        const std::string line = readFile(fmt::format("/proc/{}/cmdline", member.id), 64 * kibibyte).value_or("");
        all.push_back({std::to_string(member.id), "sandbox",
                       line.empty() ? "[" + member.name + "]" : commandLine(split(line, '\0'))});
    }
    return all;
}

} // namespace sandpiper::local
