#pragma once

#include "core/base/text.h"
#include "core/model/sessions/session.h"

namespace sandpiper {

constexpr std::string_view throwAwayPrefix = "sandpiper-probe-";
constexpr size_t throwAwayDigits = 8;

/// Returns a name for a probe sandbox, by which one that a crash leaves behind can be recognised.
[[nodiscard]] inline std::string throwAwayName()
{
    return std::string(throwAwayPrefix) + randomHex(throwAwayDigits);
}

[[nodiscard]] inline bool isThrowAwayName(std::string_view name)
{
    return name.starts_with(throwAwayPrefix) && name.size() == throwAwayPrefix.size() + throwAwayDigits
           && parseInteger<std::uint64_t>(name.substr(throwAwayPrefix.size()), 16);
}

/// A sandbox's declared settings, which measurements are compared with.
struct Declaration
{
    std::string identity; ///< What runs it, and from which image.
    ResourceLimits limits;
    std::vector<Mount> mounts;
    std::vector<Fact> environment;
    std::vector<Exposure> exposures;
    bool hasAllowlist = false;
    std::optional<int> process; ///< Its first process, if it is running and this computer can see it.
};

struct NetworkTrial
{
    bool isCutOff = false;
    std::string evidence;
};

/// The host's support for measuring whether a sandbox is contained.
class Examination
{
public:
    virtual ~Examination() = default;

    [[nodiscard]] virtual Result<Declaration> declaration(const Call &call) = 0;

    /// Starts a throw-away sandbox with the same settings, but with none of the agent's files, programs or secrets.
    /// If the sandbox has an allowlist, the probe sandbox's has only `allowed`.
    [[nodiscard]] virtual Result<SessionInfo> makeProbeSandbox(const std::string &allowed, const Call &call) = 0;

    /// Returns the address of this computer that a sandbox with a network would reach.
    [[nodiscard]] virtual Result<std::string> addressToListenOn(const Call &) { return noWayToTry(); }

    /// Runs a script where a probe sandbox's would run if it had a network.
    [[nodiscard]] virtual Result<void> runWithNetwork(const std::string & /*script*/, const Call &)
    {
        return noWayToTry();
    }

    /// Tests the network in the host's own way, if it has one, instead of addressToListenOn() and runWithNetwork().
    [[nodiscard]] virtual Result<std::optional<NetworkTrial>> tryNetwork(Commands & /*probeSandbox*/, const Call &)
    {
        return std::nullopt;
    }

private:
    static Failure noWayToTry() { return fail(ErrorKind::Unsupported, "Its network cannot be tested from here."); }
};

} // namespace sandpiper
