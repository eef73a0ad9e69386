#pragma once

#include "core/backends/common/host_context.h"
#include "core/backends/local/sandbox_folder.h"
#include "core/model/hosts/host.h"

namespace sandpiper::local {

/// Where a built-in sandbox falls short of a profile. Refuses one that it could only turn into something else.
[[nodiscard]] Result<std::vector<std::string>> weaknessesOnLocal(const Profile &profile,
                                                                 const Environment &environment);

/// The profile with the real path of each folder that it mounts, or why a sandbox may not have one.
[[nodiscard]] Result<Profile> withCheckedMounts(Profile profile, const HostContext &context);

/// Its network and its limits, in words.
[[nodiscard]] std::vector<Fact> confinementOnLocal(const SandboxRecord &record);

[[nodiscard]] std::vector<Exposure> exposuresOnLocal(const SandboxRecord &record);

} // namespace sandpiper::local
