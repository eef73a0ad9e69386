#include "core/assurance/isolation_checks.h"

#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"

#include <algorithm>
#include <ranges>

namespace sandpiper::checks {
namespace {

Result<std::vector<std::string>> statusOf(const Subject &subject, const std::string &name)
{
    std::vector<std::string> words = SP_TRY(subject.kernel).status(name);
    if (words.empty())
        return fail(ErrorKind::Unsupported, "This kernel does not report " + name + ".");
    return words;
}

/// Returns whether the sandbox was given that path, or has it on disk. A folder in memory starts empty.
Result<bool> hasBeenGiven(const Subject &subject, const std::string &file)
{
    const Mount *nearest = nullptr;
    for (const Mount &mount : subject.declared.mounts) {
        if (mount.kind != "tmpfs" && path::isWithin(mount.target, file))
            return true;
        if (path::isWithin(file, mount.target) && (!nearest || mount.target.size() > nearest->target.size()))
            nearest = &mount;
    }
    if (nearest && nearest->kind == "tmpfs")
        return false;
    // Where only a program in it could tell, the probe sandbox has at least what its image does.
    const Result<FileEntry> entry = subject.session.allows(Ability::StoredFiles)
                                        ? subject.session.statStored(file, subject.call.quietly())
                                        : SP_TRY(subject.probeSandbox)->stat(file, subject.call.quietly());
    if (failedWith(entry, ErrorKind::NotFound) || failedWith(entry, ErrorKind::Invalid))
        return false;
    return entry.map([](const FileEntry &) { return true; });
}

bool isStandardMount(const std::string &target)
{
    static const std::vector<std::string> files = {"/",
                                                   "/etc/hosts",
                                                   "/etc/hostname",
                                                   "/etc/resolv.conf",
                                                   "/sbin/docker-init",
                                                   "/usr/sbin/docker-init",
                                                   "/run",
                                                   "/run/.containerenv",
                                                   "/run/podman-init",
                                                   "/run/secrets"};
    return std::ranges::count(files, target) > 0 || path::isWithin(target, "/proc") || path::isWithin(target, "/sys")
           || path::isWithin(target, "/dev");
}

} // namespace

Verdict ownProcesses(const Subject &subject)
{
    for (const Exposure::Kind breach : {Exposure::Privileged, Exposure::HostProcesses, Exposure::Unconfined}) {
        if (const auto sentences = subject.exposedBy(breach); !sentences.empty())
            return passIf(false, joined(sentences, " "));
    }
    if (subject.kernel && subject.kernel->isFromOutside()) {
        const bool isApart = SP_TRY(statusOf(subject, "NSpid")).size() > 1;
        return passIf(isApart, subject.seen(isApart ? "it has a process namespace of its own."
                                                    : "it is among the host's own processes."));
    }
    const std::string first = SP_TRY(subject.probe("its first process", "cat /proc/1/cmdline")).output;
    const bool isOurs = contains(first, "sleep") || contains(first, "sandpiper-init");
    return passIf(isOurs, subject.seen(isOurs ? "process 1 is its own." : "process 1 is the host's."));
}

Verdict notRoot(const Subject &subject)
{
    const std::vector<std::string> users = SP_TRY(statusOf(subject, "Uid"));
    const bool isRoot = std::ranges::count(users, "0") > 0;
    return passIf(!isRoot, subject.seen("it runs as " + (isRoot ? "root" : "user " + printable(users.front())) + "."));
}

Verdict readOnlyRoot(const Subject &subject)
{
    const std::vector<KernelView::MountPoint> mounts = SP_TRY(subject.kernel).mounts();
    const auto root = std::ranges::find(mounts.rbegin(), mounts.rend(), "/", &KernelView::MountPoint::target);
    if (root == mounts.rend())
        return fail(ErrorKind::Failed, "Its root folder was not found among its mounts.");
    return passIf(!root->isWritable,
                  subject.seen(root->isWritable ? "/ is mounted for writing." : "/ is mounted read-only."));
}

Verdict declaredMountsOnly(const Subject &subject)
{
    if (const auto sensitive = subject.exposedBy(Exposure::SensitiveMount); !sensitive.empty())
        return passIf(false, joined(sensitive, " "));
    std::vector<std::string> strange;
    const std::vector<KernelView::MountPoint> mounts = SP_TRY(subject.kernel).mounts();
    for (const KernelView::MountPoint &mount : mounts) {
        const auto covers = [&mount](const Mount &declared) { return path::isWithin(mount.target, declared.target); };
        if (!isStandardMount(mount.target) && std::ranges::none_of(subject.declared.mounts, covers))
            strange.push_back(printable(mount.target));
    }
    return passIf(strange.empty(), subject.seen(strange.empty() ? "each of its " + counted(mounts.size(), "mount")
                                                                      + " is standard or declared."
                                                                : "nobody declared " + joined(strange, ", ") + "."));
}

Verdict noEngineSocket(const Subject &subject)
{
    if (const auto mounted = subject.exposedBy(Exposure::EngineSocket); !mounted.empty())
        return passIf(false, joined(mounted, " "));
    const std::string script =
        "for s in /var/run/docker.sock /run/docker.sock /run/podman/podman.sock /var/run/podman/podman.sock "
        "/run/crio/crio.sock /var/run/crio/crio.sock /run/containerd/containerd.sock; do [ -S $s ] && echo $s; done; "
        "exit 0";
    const std::vector<std::string> found = split(SP_TRY(subject.probe("engine sockets", script)).output, '\n');
    return passIf(found.empty(),
                  found.empty()
                      ? "No mount is an engine socket or a socket's usual folder, and the probe sandbox has no "
                        "socket at the 7 usual paths. Other mounted folders were not searched."
                      : "The probe sandbox has " + printable(joined(found, ", ")) + ".");
}

Verdict noCapabilities(const Subject &subject)
{
    if (const auto powerful = subject.exposedBy(Exposure::PowerfulCapabilities); !powerful.empty())
        return passIf(false, joined(powerful, " "));
    // A capability that is only in the bounding set can still be had, through a program that is marked with it.
    const auto isEmpty = [](const std::string &set) { return set.find_first_not_of('0') == std::string::npos; };
    const std::string effective = SP_TRY(statusOf(subject, "CapEff")).front();
    const std::string bounding = SP_TRY(statusOf(subject, "CapBnd")).front();
    if (!isEmpty(effective))
        return passIf(false, subject.seen("its capabilities are " + printable(effective) + "."));
    const bool canGain = !isEmpty(bounding) && SP_TRY(statusOf(subject, "NoNewPrivs")).front() != "1";
    return passIf(!canGain, subject.seen(canGain ? "it could gain the capabilities " + printable(bounding) + "."
                                                 : "it has none, and can gain none."));
}

Verdict noNewPrivileges(const Subject &subject)
{
    const bool isSet = SP_TRY(statusOf(subject, "NoNewPrivs")).front() == "1";
    return passIf(isSet, subject.seen(isSet ? "NoNewPrivs is set." : "NoNewPrivs is not set."));
}

Verdict cleanHome(const Subject &subject)
{
    const std::string home(trimmed(SP_TRY(subject.probe("its home", "echo $HOME")).output));
    if (!home.starts_with('/'))
        return fail(ErrorKind::Failed, "It has no home folder.");
    std::vector<std::string> present;
    for (const char *name : {".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".netrc", ".git-credentials",
                             ".config/gcloud", ".config/gh"}) {
        if (SP_TRY(hasBeenGiven(subject, path::resolve(home, name))))
            present.push_back(printable(path::resolve(home, name)));
    }
    return passIf(present.empty(),
                  present.empty() ? printable(home) + " was given none of the 10 usual credential files and folders."
                                  : "It has " + joined(present, ", ") + ".");
}

Verdict noSecrets(const Subject &subject)
{
    std::vector<std::string> names;
    for (const Fact &variable : subject.declared.environment) {
        const std::string assignment = variable.name + "=" + variable.value;
        // These two name a public key and a git setting.
        if (maskSecrets(assignment) != assignment && variable.name != "GPG_KEY"
            && !variable.name.starts_with("GIT_CONFIG_KEY_"))
            names.push_back(printable(variable.name));
    }
    return passIf(names.empty(), names.empty()
                                     ? "None of its environment variables looks like a secret, by name or by value."
                                     : "Every program in it is given " + joined(names, ", ") + ".");
}

} // namespace sandpiper::checks
