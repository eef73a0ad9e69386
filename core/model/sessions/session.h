#pragma once

#include "core/model/files.h"
#include "core/model/sessions/background.h"
#include "core/model/sessions/commands.h"
#include "core/model/sessions/network.h"
#include "core/model/sessions/ports.h"
#include "core/model/sessions/process.h"
#include "core/model/sessions/session_info.h"

namespace sandpiper {

class Examination;

class Lifecycle
{
public:
    virtual ~Lifecycle() = default;

    /// Carries out one of the lifecycleActions, and returns once it has taken effect.
    [[nodiscard]] virtual Result<void> change(Ability action, const Call &call) = 0;
};

struct LogRequest
{
    std::optional<int> lastLines; ///< If nullopt, from the beginning.
    bool follow = false;          ///< Until the session stops or the call is cancelled.
    ByteSink output;
    ByteSink errorOutput;
    Milliseconds startWait{}; ///< How long to keep asking a container that has yet to start.
};

class Logs
{
public:
    virtual ~Logs() = default;

    [[nodiscard]] virtual Result<void> readLogs(const LogRequest &request, const Call &call) = 0;
};

struct Usage
{
    std::optional<std::uint64_t> memoryBytes; ///< Without the cache that the kernel can drop.
    std::optional<std::uint64_t> memoryLimit; ///< The one in force, where it may differ from the one declared.
    std::optional<std::uint64_t> processes;
    std::optional<std::chrono::nanoseconds> cpuTime; ///< Used since the start.
    std::optional<double> cpuPercent;                ///< 100 is one core. Most hosts leave this to withCpuRate.
    std::chrono::steady_clock::time_point measuredAt = std::chrono::steady_clock::now();
};

/// Returns `current`, with the rate of CPU use since `earlier` filled in if it can be known.
[[nodiscard]] Usage withCpuRate(Usage current, const Usage &earlier);

class Meter
{
public:
    virtual ~Meter() = default;

    [[nodiscard]] virtual Result<Usage> usage(const Call &call) = 0;
    /// Lists the processes as cheaply as the host allows. Their ids may be the host's and not the sandbox's.
    [[nodiscard]] virtual Result<std::vector<Process>> processes(const Call &call) = 0;
    /// Lists them with the ids that the sandbox's own shell knows, which may take a command in it. An id that cannot be
    /// found out is empty.
    [[nodiscard]] virtual Result<std::vector<Process>> processesInside(const Call &call) { return processes(call); }
    /// Sends a signal such as "TERM" to one of those. Call it only if the session claims Ability::Signals.
    [[nodiscard]] virtual Result<void> signal(const Process &process, const std::string &name, const Call &call);
    /// Measures the first moments of a session that is about to start, which may be all that it has.
    [[nodiscard]] virtual Result<Usage> usageAtStart(const Call &call);
    /// Measures the disk that its files take, whether or not it runs. This may read every folder.
    [[nodiscard]] virtual Result<std::uint64_t> diskUsed(const Call &call);
};

struct Fact
{
    std::string name;
    std::string value;
};

/// Returns the summary of the rules, and then a fact for each rule.
[[nodiscard]] std::vector<Fact> factsOf(const NetworkRules &network);

struct Mount
{
    std::string target;
    std::string source;
    std::string kind;
    bool writable = false;
};

struct SessionDetails
{
    std::vector<Fact> facts;
    std::vector<Mount> mounts;
    std::vector<Fact> environment;        ///< Not masked.
    std::vector<Fact> policyLimits;       ///< The policy's current limits. The session may have started with others.
    std::optional<ResourceLimits> limits; ///< Its own, as declared.
    bool factsOnly = false;               ///< The host does not report mounts or the environment.
};

/// How a path differs from the image that the session was made from.
struct ImageChange
{
    enum Kind { Modified, Added, Deleted };

    Kind kind = Modified;
    std::string file;
};

/// One session of a back end. Each part is null unless the session's abilities claim it, lives as long as the
/// session does, and may be used from several threads at once.
class Session
{
public:
    virtual ~Session() = default;

    [[nodiscard]] virtual Result<SessionDetails> details(const Call &call) = 0;

    /// Returns how the files differ from the image, ignoring mounts. Returns nullopt if there is no image, or the host
    /// does not say.
    [[nodiscard]] virtual Result<std::optional<std::vector<ImageChange>>> changesToImage(const Call &)
    {
        return std::nullopt;
    }

    /// Lets `read` see the files of the session's image. It may make something on the host for that time, but starts
    /// nothing. Fails as Unsupported unless the work directory began as the image has it.
    [[nodiscard]] virtual Result<void> readImage(const std::function<Result<void>(Files &)> &read, const Call &call);

    /// Changes the limits, and fails unless they read back as wanted. Call it only if the session claims
    /// Ability::Limits.
    [[nodiscard]] virtual Result<void> changeLimits(const ResourceLimits &wanted, const Call &call);

    /// Call these three only if the session claims Ability::Network. A change is in force when it returns.
    [[nodiscard]] virtual Result<NetworkRules> networkRules(const Call &call);
    [[nodiscard]] virtual Result<void> changeNetwork(const NetworkChange &change, const Call &call);

    /// Hands keys to the running session's gateway, which has them in memory until the session stops.
    [[nodiscard]] virtual Result<void> brokerKeys(const std::vector<BrokeredKey> &keys, const Call &call);

    /// Cuts or restores the network, and returns what was measured afterwards. Fails if that is not what was asked for.
    /// Call it only if the session claims Ability::CutNetwork.
    [[nodiscard]] virtual Result<std::string> setNetworkCut(bool isCut, const Call &call);

    /// Call it only if the session claims Ability::MountVolume.
    [[nodiscard]] virtual Result<void> mountVolume(const Call &call);

    [[nodiscard]] virtual Examination *examination() { return nullptr; }
    [[nodiscard]] virtual Lifecycle *lifecycle() { return nullptr; }
    [[nodiscard]] virtual Commands *commands() { return nullptr; }
    [[nodiscard]] virtual Background *background() { return nullptr; }
    [[nodiscard]] virtual Terminals *terminals() { return nullptr; }
    [[nodiscard]] virtual Files *liveFiles() { return nullptr; }
    [[nodiscard]] virtual Files *storedFiles() { return nullptr; }
    [[nodiscard]] virtual Logs *logs() { return nullptr; }
    [[nodiscard]] virtual Meter *meter() { return nullptr; }
    [[nodiscard]] virtual Ports *ports() { return nullptr; }
};

} // namespace sandpiper
