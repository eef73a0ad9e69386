#include "core/backends/common/process_tree.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <unistd.h>

namespace sandpiper {
namespace {

std::string procFile(int process, std::string_view name)
{
    return readFile(fmt::format("/proc/{}/{}", process, name), 64 * kibibyte).value_or("");
}

Result<std::vector<ProcStat>> everyProcess()
{
    std::vector<ProcStat> all;
    for (const std::string &name : SP_TRY(namesIn("/proc", SIZE_MAX))) {
        const std::optional<int> id = parseInteger<int>(name);
        if (std::optional<ProcStat> stat = id ? ProcStat::parse(procFile(*id, "stat")) : std::nullopt)
            all.push_back(std::move(*stat));
    }
    return all;
}

std::vector<std::string> statusValues(const std::string &status, const std::string &key)
{
    const size_t line = status.find("\n" + key + ":");
    const size_t start = line + key.size() + 2;
    return line == std::string::npos ? std::vector<std::string>()
                                     : split(status.substr(start, status.find('\n', start) - start), '\t');
}

/// Returns the number that a user of this computer has under a uid_map.
std::string userInside(const std::string &user, const std::string &map)
{
    const std::uint64_t outside = parseInteger<std::uint64_t>(user).value_or(0);
    for (const std::string &line : split(map, '\n')) {
        std::vector<std::uint64_t> range;
        for (const std::string &number : split(line, ' '))
            range.push_back(parseInteger<std::uint64_t>(number).value_or(0));
        if (range.size() == 3 && outside >= range[1] && outside - range[1] < range[2])
            return std::to_string(range[0] + outside - range[1]);
    }
    return user;
}

Failure processesNotVisible()
{
    return fail(ErrorKind::NotFound, "The sandbox's processes cannot be seen from here.");
}

} // namespace

Result<ProcessTree> ProcessTree::of(int root)
{
    ProcessTree tree;
    std::multimap<int, ProcStat> byParent;
    for (const ProcStat &process : SP_TRY(everyProcess())) {
        if (process.id == root)
            tree.m_members.push_back(process);
        else
            byParent.emplace(process.parent, process);
    }
    if (tree.m_members.empty())
        return processesNotVisible();

    for (size_t visited = 0; visited < tree.m_members.size(); ++visited) {
        const auto [first, last] = byParent.equal_range(tree.m_members[visited].id);
        for (auto child = first; child != last; ++child)
            tree.m_members.push_back(child->second);
    }
    return tree;
}

Result<ProcessTree> ProcessTree::ofContainer(const std::string &id, int root)
{
    const auto isInContainer = [&id](int process) { return contains(procFile(process, "cgroup"), id); };
    if (!isInContainer(root))
        return processesNotVisible();

    ProcessTree tree;
    for (const ProcStat &process : SP_TRY(everyProcess())) {
        if (isInContainer(process.id))
            tree.m_members.insert(process.id == root ? tree.m_members.begin() : tree.m_members.end(), process);
    }
    return tree;
}

Usage ProcessTree::usage() const
{
    Milliseconds time = 0ms;
    std::uint64_t pages = 0;
    for (const ProcStat &member : m_members) {
        time += member.cpuTime + member.childrenCpuTime;
        pages += member.residentPages;
    }
    return {.memoryBytes = pages * sysconf(_SC_PAGESIZE), .processes = m_members.size(), .cpuTime = time};
}

std::vector<Process> ProcessTree::processes() const
{
    if (m_members.empty())
        return {};
    // A process has an id in each namespace around it. The root's innermost is the sandbox's own.
    const size_t level = statusValues(procFile(m_members.front().id, "status"), "NSpid").size() - 1;
    const std::string users = procFile(m_members.front().id, "uid_map");

    std::vector<Process> all;
    std::map<std::string, std::string> idsInside;
    for (const ProcStat &member : m_members) {
        const std::string status = procFile(member.id, "status");
        const std::vector<std::string> ids = statusValues(status, "NSpid");
        const std::vector<std::string> owner = statusValues(status, "Uid");
        if (member.hasEnded || level >= ids.size() || owner.empty())
            continue;
        const std::string line = procFile(member.id, "cmdline");
        idsInside[std::to_string(member.id)] = ids[level];
        all.push_back({.id = ids[level],
                       .user = userInside(owner.front(), users),
                       .command = line.empty() ? "[" + member.name + "]" : commandLine(split(line, '\0')),
                       .parent = std::to_string(member.parent),
                       .startedAt = std::to_string(member.startedAt),
                       .memoryBytes = member.residentPages * sysconf(_SC_PAGESIZE),
                       .cpuTime = member.cpuTime});
    }
    for (Process &process : all)
        process.parent = idsInside[process.parent];
    return all;
}

} // namespace sandpiper
