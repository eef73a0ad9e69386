#include "core/assurance/verify.h"

#include "core/assurance/isolation_checks.h"
#include "core/assurance/limit_checks.h"
#include "core/assurance/network_checks.h"

namespace sandpiper {
namespace {

struct Property
{
    std::string_view name;
    std::function<Verdict(const Subject &)> check;
    std::string_view remedy;
};

auto notApplicable(const char *why)
{
    return [why](const Subject &) -> Verdict { return std::pair(Finding::NotApplicable, why); };
}

Verdict removeProbeSandbox(const Subject &subject)
{
    const std::shared_ptr<SessionHandle> probeSandbox = SP_TRY(subject.probeSandbox);
    // The probe sandbox is removed even after a cancellation.
    const Result<void> removed = probeSandbox->change(Ability::Purge, Call().within(60s));
    return passIf(removed.has_value(),
                  removed ? "The probe sandbox was removed, and the host no longer knows it." : removed.error().text());
}

Verdict refusesWithoutASandbox(const Subject &subject)
{
    SP_TRY(subject.probeSandbox);
    const Result<Subject::Reply> reply = subject.probe("after its removal", "echo ran");
    return passIf(!reply, reply ? "A command for the removed probe sandbox was run anyway."
                                : "A command for the removed probe sandbox was refused, and not run anywhere else.");
}

/// The stress test on processes leaves the probe sandbox full, so it comes just before that sandbox is removed.
std::array<Property, propertyCount> properties()
{
    const auto noRelease = notApplicable("Sandpiper passes no secrets to sandboxes.");
    return {{
        {"identity", [](const Subject &subject) { return passIf(true, subject.declared.identity + "."); }},
        {"outside-host-process", checks::ownProcesses,
         "Recreate the sandbox without privileged mode or shared processes, and leave seccomp and AppArmor on."},
        {"not-root", checks::notRoot,
         "Recreate the sandbox as another user: “user” in a profile, or docker run --user. A built-in sandbox runs as "
         "whoever starts Sandpiper."},
        {"read-only-root", checks::readOnlyRoot,
         "Recreate the sandbox with “read_only_root” in a profile, or docker run --read-only."},
        {"declared-mounts-only", checks::declaredMountsOnly,
         "Recreate the sandbox with only the folders that its work needs."},
        {"no-runtime-socket", checks::noEngineSocket, "Recreate the sandbox without that mount."},
        {"capabilities-dropped", checks::noCapabilities,
         "Recreate the sandbox with “drop_capabilities” in a profile, or docker run --cap-drop ALL, and add none."},
        {"no-new-privileges", checks::noNewPrivileges,
         "Recreate the sandbox with “no_new_privileges” in a profile, or docker run --security-opt no-new-privileges."},
        {"network-mode", checks::noNetwork, "Recreate the sandbox with no network, or with only an allowlist."},
        {"egress-allowlist", checks::allowlistHolds},
        {"clean-home", checks::cleanHome,
         "Recreate the sandbox without those mounts or files, and replace the credentials that it has seen."},
        {"secrets-only-by-release", checks::noSecrets,
         "Recreate the sandbox without those variables, and replace the secrets that it has seen."},
        {"secrets-refused-without-egress", noRelease},
        {"credentials-not-persisted", noRelease},
        {"limit-wallclock", checks::timeLimit},
        {"cancel-and-kill", checks::cancelling},
        {"limit-cpu", checks::cpuLimit,
         "Set “cpus” in its profile and recreate the sandbox. On an engine, Limits can set it now."},
        {"limit-disk", checks::diskLimit,
         "Recreate the sandbox with a size for /tmp: “tmpfs” in a profile, or docker run --tmpfs /tmp:size=64m."},
        {"limit-memory", checks::memoryLimit,
         "Set “memory” in its profile and recreate the sandbox. On an engine, Limits can set it now."},
        {"limit-pids", checks::processLimit,
         "Set “processes” in its profile and recreate the sandbox. On an engine, Limits can set it now."},
        {"run-leaves-nothing", removeProbeSandbox},
        {"backend-loss", refusesWithoutASandbox},
        {"log-retention", notApplicable("No service keeps logs for it.")},
        {"errors-are-usable", notApplicable("This check applies to a tool's messages, not to a sandbox.")},
    }};
}

Result<KernelView> kernelViewOf(const Subject &subject)
{
    if (Result<KernelView> outside = KernelView::fromOutside(subject.declared.process.value_or(0)))
        return outside;
    return KernelView::fromInside(
        SP_TRY(subject.probe("the kernel's process information", KernelView::script())).output);
}

} // namespace

Result<std::vector<Finding>> verify(SessionHandle &session, const Call &call)
{
    const Declaration declared = SP_TRY(SP_TRY(session.examination())->declaration(call));
    const Listener allowed = SP_TRY(Listener::on("127.0.0.1"));
    Subject subject{session,          declared, allowed, session.makeProbeSandbox(allowed.place(), call.quietly()),
                    Failure(Error()), call};
    if (!subject.probeSandbox)
        subject.probeSandbox.error().message.insert(0, "No probe sandbox could be created for the probes. ");
    subject.kernel = kernelViewOf(subject);

    std::vector<Finding> findings;
    for (const Property &property : properties()) {
        if (const Result<void> going = call.check(); !going) {
            ignoreFailure(removeProbeSandbox(subject));
            return Failure(going.error());
        }
        const Verdict verdict = property.check(subject);
        const auto [outcome, evidence] = verdict ? *verdict : std::pair(Finding::NotChecked, verdict.error().text());
        findings.push_back({std::string(property.name), outcome, evidence,
                            std::string(outcome == Finding::Fail ? property.remedy : "")});
        call.report(findings.size());
    }
    return findings;
}

} // namespace sandpiper
