#pragma once

#include "core/transport/ssh/link.h"

namespace sandpiper::ssh_host {

/// Commands and shells on an SSH host. They start in the account's home, and need only a POSIX sh there.
class SshCommands final : public Commands, public Terminals
{
public:
    explicit SshCommands(std::shared_ptr<ssh::Link> link)
        : m_link(std::move(link))
    {}

    [[nodiscard]] Result<CommandOutcome> run(const Command &command, const Call &call) override;
    [[nodiscard]] Result<std::unique_ptr<TerminalChannel>> openTerminal(const TerminalRequest &request,
                                                                        const Call &call) override;

private:
    /// Ends a process group, and returns whether its end was confirmed.
    [[nodiscard]] bool endGroup(int leader);

    std::shared_ptr<ssh::Link> m_link;
};

} // namespace sandpiper::ssh_host
