#pragma once

#include "core/base/system/environment.h"
#include "core/gate/session_handle.h"
#include "core/model/hosts/question.h"
#include "core/policy/profile_store.h"
#include "core/policy/runtime_store.h"
#include "core/store/saved_hosts.h"
#include "core/store/tokens.h"

namespace sandpiper {

struct HostContext;

struct FleetMember
{
    HostEntry entry;
    std::shared_ptr<HostHandle> handle;
};

/// Holds every host that this user has: the built-in one, those found and those saved. Safe to use from any thread.
class Fleet
{
public:
    /// Does no I/O, and has no hosts until reload(). `readOnly` marks all of them. Without `ask`, a host that needs a
    /// password or has an unknown key is refused, and notices go to `tell`.
    explicit Fleet(const Environment &environment, bool readOnly = false, Asker ask = {}, Asker tell = {});
    ~Fleet();

    [[nodiscard]] Journal &journal() const { return *m_journal; }
    [[nodiscard]] const Environment &environment() const;
    [[nodiscard]] const Folders &folders() const;
    [[nodiscard]] ProfileStore profiles() const { return ProfileStore(folders().settings); }
    [[nodiscard]] RuntimeStore runtimes() const { return RuntimeStore(folders().settings); }
    [[nodiscard]] bool isReadOnly() const { return m_readOnly; }
    [[nodiscard]] Result<void> checkWritable() const;

    /// Reads the settings and looks for engines, without connecting to any. A host that has not changed keeps its
    /// handle. If the saved hosts cannot be read, neither can their read-only marks, so every host refuses changes.
    [[nodiscard]] Result<void> reload();

    /// Returns the errors in other settings files, which are ignored while they cannot be used.
    [[nodiscard]] std::vector<Error> settingsProblems() const;

    [[nodiscard]] std::vector<FleetMember> members() const;
    [[nodiscard]] Result<std::shared_ptr<HostHandle>> host(const std::string &name) const;

    /// Opens the session at HOST/SESSION.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> session(const std::string &address, const Call &call,
                                                                 FileView view = FileView::Passive) const;
    /// Returns a service's session together with its container, if that is on an engine that answers within a few
    /// seconds. Any other session is returned as it is.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> withContainer(const std::shared_ptr<SessionHandle> &session,
                                                                       const Call &call,
                                                                       FileView view = FileView::Passive) const;
    /// Returns the containers of every engine that answers within a few seconds.
    [[nodiscard]] std::vector<SessionInfo> containers(const Call &call) const;
    /// Returns one session for each sandbox, in the order given, and records which were joined.
    [[nodiscard]] std::vector<SessionInfo> join(std::vector<SessionInfo> sessions) const;

    /// Returns a handle for a host that is not in the fleet. Does no I/O.
    [[nodiscard]] std::shared_ptr<HostHandle> unsavedHost(const HostConfig &config) const;

    [[nodiscard]] static std::vector<HostKind> hostKinds();
    [[nodiscard]] std::vector<FoundHost> suggestions() const;

    /// Connects to a host that need not be saved, and returns its description. `token`, if not empty, replaces the
    /// host's own token.
    [[nodiscard]] Result<std::string> test(const HostConfig &config, const Call &call, const std::string &token = {},
                                           const StepSink &steps = {}) const;

    /// Returns a warning that the operator should read before using a host that need not be saved. Does no I/O.
    [[nodiscard]] std::string caution(const HostConfig &config) const;

    /// Saves without connecting. `replacing` names the host being edited, and is empty for a new one.
    /// A `token` is kept for it, or the call fails as Tokens::keep does.
    [[nodiscard]] Result<void> saveHost(HostConfig config, const std::string &replacing, const Call &call,
                                        const std::optional<NewToken> &token = std::nullopt);

    [[nodiscard]] const std::string &tokensFile() const { return m_tokens.file(); }

    /// Forgets a saved host and its kept token. Its sessions and their activity are left alone.
    [[nodiscard]] Result<void> removeHost(const std::string &name, const Call &call);

    /// Erases a session's activity and checkpoints and, if it is gone, the commits that were kept. That is a change
    /// like any other, which a read-only host refuses.
    [[nodiscard]] Result<void> forget(const SessionKey &session);

private:
    [[nodiscard]] std::vector<HostEntry> entriesWith(const std::vector<HostConfig> &saved) const;
    [[nodiscard]] std::shared_ptr<HostHandle> handleFor(const HostEntry &entry) const;
    [[nodiscard]] Result<void> checkForSaving(const HostConfig &config) const;
    void eraseToken(const HostConfig &host, const Call &call) const;

    bool m_readOnly;
    std::unique_ptr<HostContext> m_context;
    std::shared_ptr<Journal> m_journal;
    SavedHosts m_saved;
    Tokens m_tokens;

    std::mutex m_reloading;
    std::vector<HostConfig> m_lastSaved;

    mutable std::mutex m_mutex; ///< Never held during I/O: the GUI thread takes it.
    std::vector<FleetMember> m_members;
};

} // namespace sandpiper
