#pragma once

#include "core/base/system/environment.h"
#include "core/base/threads/interruptible_sleep.h"
#include "core/base/threads/workers.h"
#include "core/git/private_git.h"
#include "core/keeper/work_store.h"
#include "core/model/hosts/host.h"
#include "core/policy/policy_history.h"
#include "core/store/journal.h"
#include "core/workspace/history/checkpoints.h"

namespace sandpiper {

class HostCleaner;
class HostImages;
class HostPermissions;
class HostPolicy;
class SessionHandle;

/// Selects which files a session shows. The views differ only where reading live ones would reset an idle timer.
enum class FileView { Passive, Live };

/// How a host came to be in the fleet.
struct HostEntry
{
    HostConfig config;
    std::string title;
    std::string source; ///< Where it was found. Empty if it was only saved.
    bool saved = false;
    std::string caution;

    bool operator==(const HostEntry &) const = default;
};

/// A session that has just been made, and what its maker should know.
struct NewSession
{
    SessionInfo info;
    std::vector<std::string> notes;         ///< Sentences on what it cannot do.
    std::optional<Error> checkpointProblem; ///< Why it has no first checkpoint, though it should.
    std::vector<Omission> notInCheckpoint;
};

/// A host behind the gate. With SessionHandle this is the only way from the window or the command line to a back end:
/// every change is checked against the read-only mark here, and leaves an entry in the journal.
class HostHandle : public std::enable_shared_from_this<HostHandle>
{
public:
    /// A host whose configuration is unusable still has a handle, whose every call says why.
    HostHandle(const HostConfig &config, Result<std::unique_ptr<Host>> backend, std::shared_ptr<Journal> journal,
               PolicyHistory history, Environment environment, Folders folders);

    [[nodiscard]] const std::string &name() const { return m_name; }
    [[nodiscard]] bool isUsable() const { return m_backend.has_value(); }
    [[nodiscard]] std::string caution() const { return m_backend ? (*m_backend)->caution() : ""; }
    [[nodiscard]] std::string note() const { return m_backend ? (*m_backend)->note() : ""; }
    [[nodiscard]] std::string withoutCredentials(std::string text) const;

    /// Makes withoutCredentials() mask another secret, so that it stays out of the journal, the log and traces.
    void addSecret(std::string secret);

    /// Says that the operators behind this handle are a service's clients, so their actions are not this user's own.
    void actForOthers() { m_actsForOthers = true; }

    [[nodiscard]] ActivityEvent fitToRecord(ActivityEvent event) const;

    /// Returns a session's checkpoints. They are stored by the host's address, so they survive renaming the host.
    [[nodiscard]] Checkpoints checkpointsOf(const std::string &sessionId) const;
    [[nodiscard]] PrivateGit privateGitOf(const std::string &sessionId) const { return {m_folders.data, sessionId}; }
    [[nodiscard]] const Folders &folders() const { return m_folders; }
    [[nodiscard]] Journal &journal() const { return *m_journal; }
    [[nodiscard]] keeper::WorkStore workOf(const std::string &sessionId) const { return {m_folders.data, sessionId}; }
    [[nodiscard]] const Environment &environment() const { return m_environment; }
    [[nodiscard]] const std::string &url() const { return m_url; }
    [[nodiscard]] bool isThisComputer() const { return m_backend && (*m_backend)->isThisComputer(); }
    [[nodiscard]] bool isPolled() const { return m_backend && (*m_backend)->isPolled(); }
    [[nodiscard]] bool hasContainers() const { return m_backend && (*m_backend)->hasContainers(); }
    /// Sets the fleet's hosts, through which the containers of this host's sessions are opened.
    void setPeers(std::vector<std::weak_ptr<HostHandle>> peers);
    [[nodiscard]] Result<std::shared_ptr<HostHandle>> peer(const std::string &name) const;

    /// Asks for an immediate retry, even after a refused log-in. Does no I/O.
    void reconnect();

    /// Waits for the time to try again, which reconnect() brings forward. Returns false if it was stopped.
    [[nodiscard]] bool sleepBeforeRetry(Milliseconds maxDuration, const std::stop_token &stop);

    /// From now on changes are refused with this error, or allowed if there is none. Open terminals obey it too.
    void setRefusal(std::optional<Error> refusal);
    [[nodiscard]] Result<void> checkWritable() const;

    [[nodiscard]] Result<std::string> probe(const Call &call);
    [[nodiscard]] Result<HostIdentity> identity(const Call &call);
    [[nodiscard]] Result<void> trace(const StepSink &steps, const Call &call);
    [[nodiscard]] Result<std::vector<SessionInfo>> list(const Call &call);
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> find(const std::string &name, const Call &call,
                                                              FileView view = FileView::Passive);
    [[nodiscard]] Result<void> watch(HostObserver &observer, const Call &call);

    /// A host may take seconds over each session, so several are measured at once.
    static constexpr WorkerLimits measuringLimits = {.perLane = 8, .total = 32};

    [[nodiscard]] Result<Usage> measure(const SessionInfo &session, const Call &call);

    /// Measures on a pool that all hosts share. The results are in the order of `sessions`.
    [[nodiscard]] std::vector<Result<Usage>> measure(const std::vector<SessionInfo> &sessions, const Call &call);

    [[nodiscard]] Result<std::optional<Capacity>> capacity(const Call &call);

    /// Adds to the journal what the host remembers of the time since `watchedUntil`.
    [[nodiscard]] Result<void> catchUp(std::optional<Timestamp> watchedUntil, const Call &call);

    /// Catches up for a few seconds at most, unless another process is keeping the journal current.
    void catchUpUnlessWatched(const Call &call);

    [[nodiscard]] std::optional<CreateOptions> createOptions() const;

    /// Returns createOptions(), or options with no profile, image or runtime if the host cannot create sessions.
    [[nodiscard]] CreateOptions choices() const { return createOptions().value_or(CreateOptions()); }
    [[nodiscard]] Result<std::vector<std::string>> images(const Call &call);

    /// Returns the ways in which the sandbox would be weaker than its profile.
    [[nodiscard]] Result<std::vector<std::string>> checkSpec(const SandboxSpec &spec, const Call &call);
    [[nodiscard]] std::vector<Diagnosis> diagnose(const SandboxSpec &spec, const Call &call);

    enum class Baseline { Checkpoint, None };
    [[nodiscard]] Result<NewSession> create(const SandboxSpec &spec, const Call &call,
                                            Baseline baseline = Baseline::Checkpoint, Actor actor = Actor::Operator);

    /// Does what create() does for Baseline::Checkpoint.
    void takeFirstCheckpoint(NewSession &made, const Call &call);

    /// Opens a session without any I/O. The handle decides what the session can do from `info`, so open it again when
    /// that changes. Actions through the handle are recorded as `actor`'s.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>>
    open(const SessionInfo &info, FileView view = FileView::Passive, Actor actor = Actor::Operator);

    /// Returns a handle for a session that is gone or unreachable. It offers only the checkpoints, the activity and any
    /// kept output.
    [[nodiscard]] std::shared_ptr<SessionHandle> openRecord(const std::string &id, const std::string &name);

    /// Returns the record of the latest session with this name or id.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> findRecord(const std::string &nameOrId);

    /// Returns a handle for a session that is gone, backed by the user's folder in which a restore was made, so that
    /// the restore can still be undone. Fails as NotFound if there is none on this computer.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> openRestoredFolder(const std::string &id,
                                                                            const std::string &name);

    /// Writes an event to the journal. A failure is only logged, because it must not keep an operator from stopping a
    /// sandbox.
    void record(ActivityEvent event) const;

    [[nodiscard]] bool hasPolicy() const { return m_backend && (*m_backend)->policies(); }
    [[nodiscard]] bool makesImages() const { return m_backend && (*m_backend)->imageMaker(); }
    [[nodiscard]] bool canBeCleaned() const { return m_backend && (*m_backend)->housekeeping(); }

    // The optional parts of a host, each behind the gate too. These do no I/O. If the host lacks a part, each of that
    // part's calls says so.
    [[nodiscard]] HostPolicy policy();
    [[nodiscard]] HostImages imageMaker();
    [[nodiscard]] HostCleaner cleaner(CleaningRules rules);
    [[nodiscard]] HostPermissions permissions();

    /// Runs an action on the host as a whole unless the host is read-only, and records the outcome.
    [[nodiscard]] Result<void> change(std::string summary, const std::function<Result<void>()> &action);

private:
    [[nodiscard]] Result<Host *> backend() const;

    std::string m_name;
    Result<std::unique_ptr<Host>> m_backend;
    std::shared_ptr<Journal> m_journal;
    PolicyHistory m_history;
    Environment m_environment;
    Folders m_folders;
    std::string m_url;
    std::string m_place;
    mutable std::mutex m_mutex;
    std::optional<Error> m_refusal;
    std::vector<std::string> m_secrets;
    std::vector<std::weak_ptr<HostHandle>> m_peers;
    std::atomic<bool> m_actsForOthers = false;
    InterruptibleSleep m_retry;
};

} // namespace sandpiper
