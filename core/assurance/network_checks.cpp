#include "core/assurance/network_checks.h"

namespace sandpiper::checks {

Verdict noNetwork(const Subject &subject)
{
    Examination &host = *SP_TRY(subject.session.examination());
    if (const std::optional<NetworkTrial> trial =
            SP_TRY(host.tryNetwork(*SP_TRY(subject.probeSandbox), subject.call.quietly())))
        return passIf(trial->isCutOff, trial->evidence);
    const std::string address = SP_TRY(host.addressToListenOn(subject.call));
    const Listener listener = SP_TRY(Listener::on(address));
    SP_TRY(subject.probe("the network", listener.knockScript()));
    if (listener.wasReached())
        return passIf(false, "The probe sandbox reached a listener on this computer, at " + address + ".");
    // On a network of its own making, it may well reach other places than this one.
    if (!subject.exposedBy(Exposure::OpenNetwork).empty() || !subject.exposedBy(Exposure::HostNetwork).empty())
        return fail(ErrorKind::Failed,
                    "The probe sandbox did not reach a listener at " + address + ", but it has a network.");

    SP_TRY(host.runWithNetwork(listener.knockScript(), subject.call.quietly()));
    if (!listener.wasReached())
        return fail(ErrorKind::Failed, "The probe sandbox did not reach a listener at " + address
                                           + ", but neither did a control sandbox with a network.");
    return passIf(true, "The probe sandbox could not reach a listener at " + address
                            + ", although a control sandbox with a network could.");
}

Verdict allowlistHolds(const Subject &subject)
{
    if (!subject.declared.hasAllowlist)
        return std::pair(Finding::NotApplicable, "It has no allowlist.");
    const Listener unlisted = SP_TRY(Listener::on("127.0.0.1"));
    SP_TRY(subject.probe("the gateway", subject.allowed.knockByProxyScript() + unlisted.knockByProxyScript()));
    if (unlisted.wasReached())
        return passIf(false,
                      "The probe sandbox's gateway allowed a connection to a listener that is not on the allowlist.");

    Verdict direct = noNetwork(subject);
    if (!direct || direct->first != Finding::Pass)
        return direct;
    if (!subject.allowed.wasReached())
        return fail(ErrorKind::Failed,
                    "The probe sandbox's gateway did not connect even to the listener on its allowlist.");
    return passIf(true, "The probe sandbox's gateway allowed the listener on its allowlist and blocked another, and "
                        "could not be bypassed.");
}

} // namespace sandpiper::checks
