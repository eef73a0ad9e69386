#pragma once

#include "core/backends/common/host_context.h"
#include "core/backends/local/sandbox_folder.h"
#include "core/model/hosts/host.h"

namespace sandpiper::local {

constexpr std::string_view localWorkDir = Provision::workDir;
constexpr std::string_view localHome = Provision::home;
constexpr std::string_view localPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";

/// Returns everything that a built-in sandbox sees of this computer, and the scratch space that it gets.
[[nodiscard]] Result<std::vector<Mount>> sandboxMounts(const SandboxFolder &folder, const SandboxRecord &record,
                                                       const HostContext &context);
[[nodiscard]] std::vector<Fact> sandboxEnvironment(const Profile &profile);

/// Returns Sandpiper's own files that are mounted in a sandbox.
[[nodiscard]] std::vector<std::string> sandboxFittings();

/// Starts the sandbox, detached from this process, and returns once it takes commands.
[[nodiscard]] Result<void> launchSandbox(const SandboxFolder &folder, const SandboxRecord &record,
                                         const CgroupPlacement &placement, const HostContext &context,
                                         const Call &call);

/// Explains bubblewrap's error message for this machine, with a remedy. `kernelSettings` is /proc/sys.
[[nodiscard]] Failure explainLaunchFailure(const std::string &complaint, const std::string &kernelSettings);

/// Returns the in-memory folders with their sizes: the profile's, and those that every built-in sandbox has.
[[nodiscard]] std::map<std::string, std::uint64_t> memoryFoldersOf(const Profile &profile);

} // namespace sandpiper::local
