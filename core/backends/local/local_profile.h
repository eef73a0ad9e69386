#pragma once

#include "core/backends/common/host_context.h"
#include "core/backends/local/sandbox_folder.h"
#include "core/gateway/network_store.h"
#include "core/model/hosts/host.h"

namespace sandpiper::local {

/// Returns the ways in which a built-in sandbox is weaker than the profile. Refuses a profile that it could only turn
/// into a different kind of sandbox.
[[nodiscard]] Result<std::vector<std::string>> weaknessesOnLocal(const Profile &profile,
                                                                 const Environment &environment);

/// Returns the profile with the real path of each mounted folder, or fails if a sandbox may not have one of them.
[[nodiscard]] Result<Profile> withCheckedMounts(Profile profile, const HostContext &context);

/// Describes the sandbox's gateway, which is started unless it has no network.
[[nodiscard]] gateway::Settings gatewayOf(const SandboxFolder &folder, const SandboxRecord &record,
                                          const HostContext &context);

/// Describes the sandbox's network and limits in words.
[[nodiscard]] std::vector<Fact> confinementOnLocal(const SandboxRecord &record, const NetworkRules &network);

[[nodiscard]] std::vector<Exposure> exposuresOnLocal(const SandboxRecord &record, const NetworkRules &network);

} // namespace sandpiper::local
