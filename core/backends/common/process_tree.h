#pragma once

#include "core/base/system/proc_stat.h"
#include "core/model/sessions/session.h"

namespace sandpiper {

/// A sandbox's processes on this computer, read from /proc: from outside, so that nothing in it can interfere.
class ProcessTree
{
public:
    /// Reads a process and all that descend from it.
    [[nodiscard]] static Result<ProcessTree> of(int root);
    /// Reads the processes of a container. An engine starts its commands from outside, so they do not descend from its
    /// first process, `root`. Fails as NotFound if that number is not the container's on this computer.
    [[nodiscard]] static Result<ProcessTree> ofContainer(const std::string &id, int root);

    /// Returns the tree's usage. Memory is the sum of what is resident, so pages that processes share count once for
    /// each.
    [[nodiscard]] Usage usage() const;
    /// Returns the processes, with the ids that the root knows them by.
    [[nodiscard]] std::vector<Process> processes() const;

private:
    std::vector<ProcStat> m_members; ///< The root comes first.
};

} // namespace sandpiper
