#pragma once

#include "core/model/activity.h"
#include "core/model/approval.h"
#include "core/model/hosts/capacity.h"
#include "core/model/hosts/connection_step.h"
#include "core/model/hosts/diagnosis.h"
#include "core/model/hosts/host_config.h"
#include "core/model/hosts/host_identity.h"
#include "core/model/hosts/leftovers.h"
#include "core/model/hosts/policy.h"
#include "core/model/sessions/session.h"

namespace sandpiper {

class Rules;

/// What a service's policy can ask of a container engine, and a profile cannot.
struct EngineChoices
{
    std::string workDir;
    std::string network; ///< By its name there.
    std::optional<std::uint64_t> memoryAndSwap;
};

// Sandpiper puts these labels on what it creates, on hosts that have labels.
constexpr const char *sandboxLabel = "sandpiper.sandbox";
constexpr const char *profileLabel = "sandpiper.profile";

/// What has been made ready on this computer for a sandbox that is to run an agent.
struct Provision
{
    static constexpr std::string_view workDir = "/workspace";
    static constexpr std::string_view home = "/home/sandbox";

    std::string id; ///< New and random. The git folders for a copy of the project have been made under it.

    /// In Sandpiper's data. It holds "home", "system" and, for a copy of the project, "workspace". The host moves
    /// these to the sandbox's own files.
    std::string folder;
    std::vector<std::string> systemFiles; ///< Paths inside, whose files are at the same paths below "system".
    std::vector<ProfileMount> programs;   ///< Read-only.
    std::vector<std::string> searchPath;  ///< Folders to put first in PATH.
    std::string project;                  ///< The user's folder.

    /// Moves the folders into `destination`, which is on the same file system.
    [[nodiscard]] Result<void> moveTo(const std::string &destination) const;

    /// Returns the read-only mounts, once the folders are in `destination`.
    [[nodiscard]] std::vector<ProfileMount> mountsFrom(const std::string &destination) const;
};

/// Describes a sandbox to create. A host refuses a choice that it cannot honour.
struct SandboxSpec
{
    std::string name; ///< Generated if empty.
    std::string image;
    std::string workspace; ///< A folder on the host to work in. If empty, the sandbox gets its own.
    std::optional<std::uint64_t> memoryLimit;
    std::optional<NetworkAccess> network;
    std::string runtime; ///< One that the host's policy names. If empty, its default.
    std::string tenant;
    std::optional<Profile> profile;
    EngineChoices engine;
    bool isServiceWorkspace = false; ///< A service made the workspace for it, so any repository there is the agent's.
    std::optional<Provision> provision; ///< Only for a host on this computer, and a network with an allowlist.

    [[nodiscard]] std::string chosenName() const;

    /// Returns the profile, or the default settings, with this spec's memory limit and network applied.
    [[nodiscard]] Profile chosenProfile() const;
};

/// Says which choices of a SandboxSpec a host supports.
struct CreateOptions
{
    bool image = false;
    bool memoryLimit = false;
    bool network = false;
    bool workspace = true;
    bool runtimeAndTenant = false;
    bool profile = false;
    std::string description; ///< What a sandbox made here is like.
    bool hasDefaultImage = false;
    bool canStop = true; ///< Whether it could be stopped and started again.
};

/// Receives the reports of Host::watch, on the thread that called it.
class HostObserver
{
public:
    virtual ~HostObserver() = default;

    /// Reports the full list of sessions, which replaces what was known. This is always the first report.
    virtual void listed(std::vector<SessionInfo> sessions) = 0;
    virtual void changed(SessionInfo session) = 0;
    virtual void removed(const std::string &id) = 0;
    virtual void happened(const ActivityEvent &event) = 0;
    virtual void capacityIs(const Capacity &capacity) = 0;

    /// Reports all the agents' calls that wait at the host for an answer.
    virtual void awaiting(const std::vector<Approval> &) {}

    /// Reports that the host still responds. It is called at least every `heartbeat`.
    virtual void alive() = 0;

    static constexpr Milliseconds heartbeat = 5s;
};

/// Reports to an observer how each list of sessions differs from the previous one, for a host that can only be polled.
class ListingDiffer
{
public:
    struct Differences
    {
        bool anyChanged = false;
        std::vector<SessionInfo> removed;
    };

    explicit ListingDiffer(HostObserver &observer)
        : m_observer(observer)
    {}

    Differences update(const std::vector<SessionInfo> &sessions);

    /// Reports the full list again. Changes to `others` are left for someone else to report.
    void reset(const std::vector<SessionInfo> &sessions, std::vector<SessionInfo> others = {});

private:
    HostObserver &m_observer;
    std::optional<std::map<std::string, SessionInfo>> m_previous;
};

/// A place where sessions live. Making one does no I/O, and every call may come from any thread.
class Host
{
public:
    virtual ~Host() = default;

    /// Checks that the host can be used and says what it is: "Docker 28.2.2, API 1.50".
    [[nodiscard]] virtual Result<std::string> probe(const Call &call) = 0;

    /// Returns what tells this host from others. The default is an identity that matches none.
    [[nodiscard]] virtual Result<HostIdentity> identity(const Call &) { return {}; }

    /// Repeats the steps of connecting and reports each one, for a host that takes several steps to reach.
    [[nodiscard]] virtual Result<void> trace(const StepSink &, const Call &) { return {}; }

    /// Asks for a retry, even after a refused log-in. Does no I/O.
    virtual void reconnect() {}

    [[nodiscard]] virtual Result<std::vector<SessionInfo>> list(const Call &call) = 0;

    /// Finds a session by name or id.
    [[nodiscard]] virtual Result<SessionInfo> find(const std::string &name, const Call &call);

    /// Reports changes until the call is cancelled or the host is lost, and so always ends in a failure.
    /// Unless overridden it lists the host once a second.
    [[nodiscard]] virtual Result<void> watch(HostObserver &observer, const Call &call);

    /// Returns whether watch() asks again and again, and not for a stream of events. Such a host misses nothing if the
    /// observer takes its time in alive(). Does no I/O.
    [[nodiscard]] virtual bool isPolled() const { return true; }
    /// Returns the events since `since` that the host still remembers.
    [[nodiscard]] virtual Result<std::vector<ActivityEvent>> history(Timestamp since, const Call &call);

    /// Returns the choices for a new session, or nullopt if sessions cannot be created here.
    [[nodiscard]] virtual std::optional<CreateOptions> createOptions() const { return std::nullopt; }
    [[nodiscard]] virtual Result<std::vector<std::string>> images(const Call &call);

    /// Refuses a spec that create() would refuse however much room the host has, so that nobody is asked to make room
    /// in vain. Returns, as sentences, the ways in which the sandbox would be weaker than its profile.
    [[nodiscard]] virtual Result<std::vector<std::string>> checkSpec(const SandboxSpec &, const Call &) { return {}; }

    /// Returns the problems that keep the host from being used, or from creating such a sandbox. The default reports
    /// what probe() finds.
    [[nodiscard]] virtual std::vector<Diagnosis> diagnose(const SandboxSpec &spec, const Call &call);

    /// Creates a session and starts it.
    [[nodiscard]] virtual Result<SessionInfo> create(const SandboxSpec &spec, const Call &call);

    /// Returns the host's limits on sessions, or nullopt if it has none.
    [[nodiscard]] virtual Result<std::optional<Capacity>> capacity(const Call &) { return std::nullopt; }

    /// Returns the host's policy interface, which lives as long as the host, or null if it has no policy.
    [[nodiscard]] virtual Policies *policies() { return nullptr; }

    /// These return null unless the host can decide agents' calls. The objects live as long as the host.
    [[nodiscard]] virtual Rules *rules() { return nullptr; }
    [[nodiscard]] virtual Approvals *approvals() { return nullptr; }

    /// These return null if the host has no images, or no leftovers, respectively. The objects live as long as the
    /// host.
    [[nodiscard]] virtual ImageMaker *imageMaker() { return nullptr; }
    [[nodiscard]] virtual Housekeeping *housekeeping() { return nullptr; }

    /// Returns `text` without the host's own credentials, which no pattern would know. Does no I/O.
    [[nodiscard]] virtual std::string withoutCredentials(std::string text) const { return text; }

    /// Returns a warning for the operator about how the host is reached. Does no I/O.
    [[nodiscard]] virtual std::string caution() const { return {}; }

    /// Returns what was last found to be unusual or missing on a host that otherwise works. Does no I/O.
    [[nodiscard]] virtual std::string note() const { return {}; }

    /// Returns whether its sessions may include an engine's containers. Does no I/O.
    [[nodiscard]] virtual bool hasContainers() const { return false; }
    /// Returns whether the folders that its sessions are given are on this computer. Does no I/O.
    [[nodiscard]] virtual bool isThisComputer() const { return false; }

    /// Opens a session without any I/O. The session may outlive the host.
    [[nodiscard]] virtual std::unique_ptr<Session> open(const SessionInfo &info) = 0;

protected:
    /// Watches by comparing one list with the next, calling `pause` between them.
    [[nodiscard]] Result<void> watchByListing(HostObserver &observer, const std::function<void()> &pause,
                                              const Call &call);
};

[[nodiscard]] Failure noSuchSession(const std::string &name);

} // namespace sandpiper
