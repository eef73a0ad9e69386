#include "core/transport/ssh/dial.h"

#include "core/base/text.h"

namespace sandpiper::ssh {
namespace {

std::string describeRoute(const Route &route)
{
    std::vector<std::string> through;
    if (route.front().isOn("proxycommand"))
        through.emplace_back("a ProxyCommand");
    for (size_t hop = 0; hop + 1 < route.size(); ++hop)
        through.push_back(route[hop].destination());
    return route.back().destination() + (through.empty() ? "" : ", through " + joined(through, " and "));
}

} // namespace

Result<Dialled> dial(const Address &address, const DialContext &context, const StepSink &steps, const Call &call)
{
    Result<Route> resolved = resolveRoute(address, context.environment, call.within(30s));
    steps({step::resolve, resolved.map(describeRoute)});
    const Route route = SP_TRY(std::move(resolved));

    const auto unlessBeyondIt = [&steps](const ConnectionStep &step) {
        if (!failedWith(step.finding, ErrorKind::Unsupported))
            steps(step);
    };
    Result<std::shared_ptr<Connection>> made = dialWithLibrary(route, context, unlessBeyondIt, call);
    if (!failedWith(made, ErrorKind::Unsupported))
        return Dialled{SP_TRY(std::move(made))};
    steps({"Transport", "Using the system's ssh instead. " + made.error().message});
    return Dialled{SP_TRY(dialWithSystemSsh(route, context, steps, call)), made.error().message};
}

Failure serverIsSilent(const Settings &settings)
{
    return withReason(ErrorReason::NoAnswer,
                      fail(ErrorKind::Unreachable, settings.destination() + " did not answer in time.", {},
                           "Check the address, your network, and that an SSH server listens there."));
}

} // namespace sandpiper::ssh
