#include "core/backends/local/local_profile.h"

#include "core/backends/mount_exposure.h"
#include "core/backends/workspace_rules.h"

#include <algorithm>
#include <unistd.h>

namespace sandpiper {

Result<std::vector<std::string>> weaknessesOnLocal(const Profile &profile)
{
    const auto refuse = [](const std::string &what) {
        return fail(ErrorKind::Unsupported, "A built-in sandbox has no " + what + ".", {},
                    "Use a Docker or Podman host for that.");
    };
    if (profile.hasNetwork)
        return refuse("network");
    if (!profile.ociRuntime.empty())
        return refuse("OCI runtime");
    if (!profile.addedCapabilities.empty())
        return refuse("capabilities to add");
    if (profile.needsPinnedImage)
        return refuse("image to pin");

    std::vector<std::string> weaknesses;
    if (profile.limits != ResourceLimits() || profile.cpuShares)
        weaknesses.emplace_back("Limits on memory, CPUs and processes are not enforced in a built-in sandbox.");
    if (!profile.user.empty() && profile.user != Profile::hostUser)
        weaknesses.push_back(std::string("It runs under your own account") + (getuid() == 0 ? ", which is root" : "")
                             + ", and not as " + profile.user + ".");
    if (profile.mountsProject)
        weaknesses.emplace_back("The repository is at /workspace, and not at its own path.");
    return weaknesses;
}

Result<Profile> withCheckedMounts(Profile profile, const HostContext &context)
{
    for (ProfileMount &mount : profile.mounts)
        mount.source = SP_TRY(checkWorkspace(mount.source, context));
    return profile;
}

std::vector<Exposure> exposuresOnLocal(const SandboxRecord &record)
{
    std::vector<Exposure> exposures = {{Exposure::NoMemoryLimit}, {Exposure::NoProcessLimit}};
    if (getuid() == 0)
        exposures.push_back({Exposure::Root});
    std::vector<ProfileMount> mounts = record.profile.mounts;
    if (!record.suppliedWorkspace.empty())
        mounts.push_back({record.suppliedWorkspace, {}, true});
    for (const ProfileMount &mount : mounts) {
        if (const std::optional<Exposure> exposure = exposureByMounting(mount.source, mount.isWritable))
            exposures.push_back(*exposure);
    }
    std::ranges::sort(exposures);
    return exposures;
}

} // namespace sandpiper
