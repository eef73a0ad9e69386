#pragma once

#include "core/model/activity.h"
#include "core/model/approval.h"
#include "core/model/hosts/capacity.h"
#include "core/model/hosts/connection_step.h"
#include "core/model/hosts/diagnosis.h"
#include "core/model/hosts/host_config.h"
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

// On what Sandpiper makes, where a host has labels.
constexpr const char *sandboxLabel = "sandpiper.sandbox";
constexpr const char *profileLabel = "sandpiper.profile";

/// What to create. A host refuses a choice that it cannot honour.
struct SandboxSpec
{
    std::string name; ///< Made up if empty.
    std::string image;
    std::string workspace; ///< A folder on the host to work in. If empty, the sandbox gets its own.
    std::optional<std::uint64_t> memoryLimit;
    std::optional<NetworkAccess> network;
    std::string runtime; ///< One that the host's policy names. If empty, its default.
    std::string tenant;
    std::optional<Profile> profile;
    EngineChoices engine;
    bool isServiceWorkspace = false; ///< A service made the workspace for it, so any repository there is the agent's.

    [[nodiscard]] std::string chosenName() const;

    /// Its profile or the usual settings, with the memory limit and the network that are chosen here.
    [[nodiscard]] Profile chosenProfile() const;
};

/// Which choices of a SandboxSpec a host takes.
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

/// Hears from Host::watch, on the thread that called it.
class HostObserver
{
public:
    virtual ~HostObserver() = default;

    /// The whole truth, replacing what was known. Always the first thing heard.
    virtual void listed(std::vector<SessionInfo> sessions) = 0;
    virtual void changed(SessionInfo session) = 0;
    virtual void removed(const std::string &id) = 0;
    virtual void happened(const ActivityEvent &event) = 0;
    virtual void capacityIs(const Capacity &capacity) = 0;

    /// All the agents' calls that wait at the host for an answer.
    virtual void awaiting(const std::vector<Approval> &) {}

    /// The host has just shown that it still answers. Heard at least every `heartbeat`.
    virtual void alive() = 0;

    static constexpr Milliseconds heartbeat = 5s;
};

/// For a host that can only be listed: tells an observer how each list differs from the one before.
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

    /// Tells the whole truth again. The changes to `others` are for someone else to tell.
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

    /// For a host that takes several steps to reach: takes them afresh, and tells of each.
    [[nodiscard]] virtual Result<void> trace(const StepSink &, const Call &) { return {}; }

    /// The operator wants another try, even at a log-in that was refused. Does no I/O.
    virtual void reconnect() {}

    [[nodiscard]] virtual Result<std::vector<SessionInfo>> list(const Call &call) = 0;

    /// By name or id.
    [[nodiscard]] virtual Result<SessionInfo> find(const std::string &name, const Call &call);

    /// Reports changes until the call is cancelled or the host is lost, and so always ends in a failure.
    /// Unless overridden it lists the host once a second.
    [[nodiscard]] virtual Result<void> watch(HostObserver &observer, const Call &call);

    /// What the host still remembers of the time since then.
    [[nodiscard]] virtual Result<std::vector<ActivityEvent>> history(Timestamp since, const Call &call);

    /// Nothing if sessions cannot be created here.
    [[nodiscard]] virtual std::optional<CreateOptions> createOptions() const { return std::nullopt; }
    [[nodiscard]] virtual Result<std::vector<std::string>> images(const Call &call);

    /// Refuses what create() would refuse whatever else is on the host, before anyone is asked to make room.
    /// Gives the ways in which the sandbox would be weaker than its profile, as sentences.
    [[nodiscard]] virtual Result<std::vector<std::string>> checkSpec(const SandboxSpec &, const Call &) { return {}; }

    /// What keeps it from being used, or from making such a sandbox. Unless overridden, what probe() finds.
    [[nodiscard]] virtual std::vector<Diagnosis> diagnose(const SandboxSpec &spec, const Call &call);

    /// Creates a session and starts it.
    [[nodiscard]] virtual Result<SessionInfo> create(const SandboxSpec &spec, const Call &call);

    /// Nothing if the host has no ceilings.
    [[nodiscard]] virtual Result<std::optional<Capacity>> capacity(const Call &) { return std::nullopt; }

    /// Null if it has no policy. Lives as long as the host.
    [[nodiscard]] virtual Policies *policies() { return nullptr; }

    /// Null unless agents' calls can be decided at the host. These live as long as the host.
    [[nodiscard]] virtual Rules *rules() { return nullptr; }
    [[nodiscard]] virtual Approvals *approvals() { return nullptr; }

    /// Null if it has no images, or leaves nothing over. These too live as long as the host.
    [[nodiscard]] virtual ImageMaker *imageMaker() { return nullptr; }
    [[nodiscard]] virtual Housekeeping *housekeeping() { return nullptr; }

    /// `text` without the host's own credentials, which no pattern would know. Does no I/O.
    [[nodiscard]] virtual std::string withoutCredentials(std::string text) const { return text; }

    /// What its operator should know about the way that it is reached. Does no I/O.
    [[nodiscard]] virtual std::string caution() const { return {}; }

    /// What was last found to be unusual or missing, on a host that works otherwise. Does no I/O.
    [[nodiscard]] virtual std::string note() const { return {}; }

    /// Whether the folders that its sessions are given are on this computer. Does no I/O.
    [[nodiscard]] virtual bool isThisComputer() const { return false; }

    /// Does no I/O. The session may outlive the host.
    [[nodiscard]] virtual std::unique_ptr<Session> open(const SessionInfo &info) = 0;

protected:
    /// Watches by comparing one list with the next, calling `pause` between them.
    [[nodiscard]] Result<void> watchByListing(HostObserver &observer, const std::function<void()> &pause,
                                              const Call &call);
};

[[nodiscard]] Failure noSuchSession(const std::string &name);

} // namespace sandpiper
