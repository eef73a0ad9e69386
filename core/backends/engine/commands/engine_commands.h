#pragma once

#include "core/backends/engine/engine.h"
#include "core/model/sessions/commands.h"

namespace sandpiper::engine {

/// Commands and terminals in one container, through the engine's exec routes.
class EngineCommands final : public Commands, public Terminals
{
public:
    EngineCommands(std::shared_ptr<Engine> engine, SessionInfo session);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;
    Result<std::unique_ptr<TerminalChannel>> openTerminal(const TerminalRequest &request, const Call &call) override;

    /// Marks a run as one of Sandpiper's own.
    [[nodiscard]] RunAnnouncer internalAnnouncer() const;

    [[nodiscard]] EngineCommands asUser(const std::string &user) const;

private:
    class Terminal;

    struct Exec
    {
        std::string id;
        std::string mark; ///< An assignment in its environment, by which its processes are found.
        std::unique_ptr<ByteStream> stream;
    };

    [[nodiscard]] Result<std::unique_ptr<TerminalChannel>> openShell(const TerminalRequest &request, const Call &call);
    [[nodiscard]] Result<std::unique_ptr<TerminalChannel>>
    openOnTerminal(Command command, const TerminalRequest &request, const Call &call);
    [[nodiscard]] Result<Exec> start(const Command &command, std::optional<TerminalSize> terminal, const Call &call);
    [[nodiscard]] Result<int> relay(const Exec &exec, const Command &command, const Call &call);

    /// Returns the exit code, or nullopt if the exec is still running after `wait`.
    [[nodiscard]] Result<std::optional<int>> exitCodeOf(const Exec &exec, Milliseconds wait, const Call &call);

    /// Ends an exec by running `script` in the container, since the engine has no route for that. Returns whether the
    /// end was confirmed.
    bool end(const Exec &exec, std::string_view script);

    std::shared_ptr<Engine> m_engine;
    SessionInfo m_session;
    std::string m_user; ///< If empty, the container's own.
};

} // namespace sandpiper::engine
