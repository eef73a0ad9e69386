#pragma once

#include "core/model/sessions/session.h"

#include <sys/types.h>

namespace sandpiper::local {

/// A process of this computer and all that descend from it, read from /proc: from outside any sandbox.
class ProcessTree
{
public:
    [[nodiscard]] static Result<ProcessTree> of(pid_t root);

    /// Returns the tree's usage. Memory is the sum of what is resident, so pages that processes share count once for
    /// each.
    [[nodiscard]] Usage usage() const;
    [[nodiscard]] std::vector<Process> processes() const;

private:
    struct Member
    {
        pid_t id = 0;
        pid_t parent = 0;
        std::string name;
        std::uint64_t cpuTicks = 0; ///< With those of the children that it has reaped.
        std::uint64_t residentPages = 0;
    };

    [[nodiscard]] static std::optional<Member> readMember(pid_t id);

    std::vector<Member> m_members;
};

} // namespace sandpiper::local
