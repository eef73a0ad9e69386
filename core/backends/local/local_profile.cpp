#include "core/backends/local/local_profile.h"

#include "core/backends/common/mount_exposure.h"
#include "core/backends/common/workspace_rules.h"
#include "core/base/text.h"
#include "core/policy/allowlist.h"

#include <algorithm>
#include <unistd.h>

namespace sandpiper::local {

Result<std::vector<std::string>> weaknessesOnLocal(const Profile &profile, const Environment &environment)
{
    const auto refuse = [](const std::string &what) {
        return fail(ErrorKind::Unsupported, "A built-in sandbox has no " + what + ".", {},
                    "For that, choose a Docker or Podman host.");
    };
    if (!profile.ociRuntime.empty())
        return refuse("OCI runtime");
    if (!profile.addedCapabilities.empty())
        return refuse("capabilities to add");
    if (profile.needsPinnedImage)
        return refuse("image to pin");

    std::vector<std::string> weaknesses;
    if (const auto lacking = ControlGroups(environment).unenforceable(profile); !lacking.empty())
        weaknesses.push_back(
            "Some limits (" + joined(lacking, ", ")
            + ") are not enforced: this account has no systemd or control group that can enforce them.");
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
        mount.source = SP_TRY(checkMountSource(mount.source, context));
    return profile;
}

gateway::Settings gatewayOf(const SandboxFolder &folder, const SandboxRecord &record, const HostContext &context)
{
    const std::string &project = record.project.empty() ? record.suppliedWorkspace : record.project;
    return {folder.file("gateway"), context.folders.data, record.profile.network,
            record.isServiceWorkspace ? "" : project};
}

std::vector<Fact> confinementOnLocal(const SandboxRecord &record, const NetworkRules &network)
{
    std::vector<Fact> facts = {{"Limits", record.held.limits.text()}};
    if (record.held.limits != record.profile.limits)
        facts.push_back({"Not enforced", "Its profile asks for " + record.profile.limits.text()});
    std::ranges::move(factsOf(network), std::back_inserter(facts));
    return facts;
}

std::vector<Exposure> exposuresOnLocal(const SandboxRecord &record, const NetworkRules &network)
{
    std::vector<Exposure> exposures;
    if (!record.held.limits.memory)
        exposures.push_back({Exposure::NoMemoryLimit});
    else if (!record.held.includesSwap)
        exposures.push_back({Exposure::SwapBeyondLimit, "the host's swap"});
    if (!record.held.limits.processes)
        exposures.push_back({Exposure::NoProcessLimit});
    if (record.profile.network.kind == NetworkAccess::Open)
        exposures.push_back({Exposure::OpenNetwork, "anywhere on the internet"});
    if (const std::optional<Exposure> exposure = exposureByAllowing(network.allowedPlaces()))
        exposures.push_back(*exposure);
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

} // namespace sandpiper::local
