#pragma once

#include "core/backends/kubernetes/exec_stream.h"
#include "core/model/sessions/session_info.h"

namespace sandpiper::kubernetes {

/// Commands and terminals in one container of a pod. Exec has no working directory, variables or way to kill, so a
/// shell inside provides those.
class PodCommands final : public Commands, public Terminals
{
public:
    PodCommands(std::shared_ptr<Cluster> cluster, SessionInfo session);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;
    Result<std::unique_ptr<TerminalChannel>> openTerminal(const TerminalRequest &request, const Call &call) override;

private:
    class Terminal;

    [[nodiscard]] Result<ExecStream> open(std::vector<std::string> argv, bool hasInput, bool hasTerminal,
                                          const Call &call) const;
    [[nodiscard]] Result<CommandOutcome> runOnce(Command command, bool usesShell, const Call &call) const;

    /// Runs `script` on the processes that bear `mark`, and returns whether their end was confirmed.
    bool end(ExecStream &stream, const std::string &mark, std::string_view script) const;

    std::shared_ptr<Cluster> m_cluster;
    SessionInfo m_session;
};

} // namespace sandpiper::kubernetes
