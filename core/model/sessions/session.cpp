#include "core/model/sessions/session.h"

namespace sandpiper {

Usage withCpuRate(Usage current, const Usage &earlier)
{
    const std::chrono::duration<double> elapsed = current.measuredAt - earlier.measuredAt;
    // A counter that went back belongs to a session that restarted.
    const bool comparable = current.cpuTime && earlier.cpuTime && *current.cpuTime >= *earlier.cpuTime;
    if (!current.cpuPercent && comparable && elapsed > 0s)
        current.cpuPercent = 100 * ((*current.cpuTime - *earlier.cpuTime) / elapsed);
    return current;
}

std::vector<Fact> factsOf(const NetworkRules &network)
{
    std::vector<Fact> facts = {{"Network", network.text()}};
    for (const NetworkRule &rule : network.rules)
        facts.push_back({rule.allows ? "Allowed" : "Denied", rule.place});
    return facts;
}

Result<void> Session::readImage(const std::function<Result<void>(Files &)> &, const Call &)
{
    return fail(ErrorKind::Unsupported, "Only a container can be compared with its image.");
}

Result<NetworkRules> Session::networkRules(const Call &)
{
    return fail(ErrorKind::Unsupported, "It has no gateway.");
}

Result<void> Session::changeNetwork(const NetworkChange &, const Call &)
{
    return fail(ErrorKind::Unsupported, "It has no gateway.");
}

Result<void> Session::brokerKeys(const std::vector<BrokeredKey> &, const Call &)
{
    return fail(ErrorKind::Unsupported, "It has no gateway.");
}

Result<void> Session::changeLimits(const ResourceLimits &, const Call &)
{
    return fail(ErrorKind::Unsupported, "Its limits cannot be changed.");
}

Result<Usage> Meter::usageAtStart(const Call &)
{
    return fail(ErrorKind::Unsupported, "This host measures only sessions that are running.");
}

Result<std::uint64_t> Meter::diskUsed(const Call &)
{
    return fail(ErrorKind::Unsupported, "This host does not measure disk use.");
}

Result<void> Meter::signal(const Process &, const std::string &, const Call &)
{
    return fail(ErrorKind::Unsupported, "This host cannot end single processes.");
}

Result<void> Session::mountVolume(const Call &)
{
    return fail(ErrorKind::Unsupported, "This session has no volume to mount.");
}

Result<std::string> Session::setNetworkCut(bool, const Call &)
{
    return fail(ErrorKind::Unsupported, "This host cannot cut a session's network.");
}

} // namespace sandpiper
