#include "core/model/sessions/process.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace sandpiper {

ProcessList withCpuRates(ProcessList current, const ProcessList &earlier)
{
    const std::chrono::duration<double> elapsed = current.listedAt - earlier.listedAt;
    std::map<std::pair<std::string, std::string>, std::chrono::milliseconds> before;
    for (const Process &process : earlier.processes) {
        if (process.cpuTime)
            before[{process.id, process.startedAt}] = *process.cpuTime;
    }
    // A process that is new has used all of its time since the earlier list.
    for (Process &process : current.processes) {
        if (process.cpuTime && !before.empty() && elapsed.count() > 0)
            process.cpuPercent =
                std::max(100 * ((*process.cpuTime - before[{process.id, process.startedAt}]) / elapsed), 0.0);
    }
    return current;
}

std::vector<Process> inTreeOrder(std::vector<Process> processes)
{
    std::ranges::stable_sort(processes, {}, [](const Process &one) { return std::pair(one.id.size(), one.id); });
    std::set<std::string> ids;
    std::multimap<std::string, size_t> children;
    for (size_t place = 0; place < processes.size(); ++place) {
        if (!processes[place].id.empty())
            ids.insert(processes[place].id);
        if (!processes[place].parent.empty())
            children.emplace(processes[place].parent, place);
    }

    std::vector<Process> ordered;
    std::vector<bool> isPlaced(processes.size());
    const auto addTree = [&](size_t top) {
        for (std::vector<std::pair<size_t, int>> due = {{top, 0}}; !due.empty();) {
            const auto [place, depth] = due.back();
            due.pop_back();
            if (isPlaced[place])
                continue;
            isPlaced[place] = true;
            ordered.emplace_back(processes[place]).depth = depth;
            const auto [first, last] = children.equal_range(processes[place].id);
            for (auto child = last; child != first;)
                due.emplace_back((--child)->second, depth + 1);
        }
    };
    for (size_t place = 0; place < processes.size(); ++place) {
        if (!ids.contains(processes[place].parent))
            addTree(place);
    }
    // A sandbox may report processes that are each other's parents, and those must not vanish.
    for (size_t place = 0; place < processes.size(); ++place)
        addTree(place);
    return ordered;
}

} // namespace sandpiper
