#pragma once

#include "core/gate/session_handle.h"
#include "core/keeper/keeper_client.h"

namespace sandpiper {

/// The terminals that a session keeps while nobody is attached, behind the gate; see HostHandle. Listing and reading
/// them are no changes, and work on a stopped session too.
class SessionTerminals
{
public:
    static constexpr const char *usualShellTitle = "Shell";

    /// Use SessionHandle::terminals().
    SessionTerminals(std::shared_ptr<SessionHandle> session, std::shared_ptr<const HostHandle> host);

    /// Succeeds if the session's terminals can be kept, and otherwise fails with the reason. Does no I/O.
    [[nodiscard]] Result<void> areKept() const;

    [[nodiscard]] Result<std::vector<KeptTerminal>> list() const;

    /// Returns the terminal with this number or, without one, the agent's or else the newest.
    [[nodiscard]] Result<KeptTerminal> choose(std::optional<int> number) const;

    [[nodiscard]] Result<keeper::Attachment> startShell(const ShellChoice &shell, const keeper::Viewer &viewer,
                                                        const Call &call) const;
    [[nodiscard]] Result<keeper::Attachment> startAgent(const std::string &title, const TerminalProgram &program,
                                                        const keeper::Viewer &viewer, const Call &call) const;
    [[nodiscard]] Result<keeper::Attachment> join(int number, const keeper::Viewer &viewer, const Call &call) const;

    [[nodiscard]] Result<std::string> text(int number, keeper::Extent extent, const Call &call) const;

    /// Returns what ending the terminal would end, as a sentence. It is empty if that is at most an idle shell.
    [[nodiscard]] std::string lossByEnding(const KeptTerminal &terminal, const Call &call) const;

    /// Hangs up on the terminal's programs. An agent's last screen is kept.
    [[nodiscard]] Result<void> end(int number, const Call &call) const;

    /// Ends every terminal, and deletes all that is stored about the session's work.
    [[nodiscard]] Result<void> discard(const Call &call) const;

private:
    [[nodiscard]] Result<keeper::Attachment> start(keeper::Assignment assignment, const Call &call) const;
    [[nodiscard]] keeper::Attachment gated(keeper::Attachment attachment) const;

    std::shared_ptr<SessionHandle> m_session;
    std::shared_ptr<const HostHandle> m_host;
    keeper::WorkStore m_store;
};

} // namespace sandpiper
