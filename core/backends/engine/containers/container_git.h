#pragma once

#include "core/backends/engine/containers/container.h"
#include "core/git/private_git.h"

/// Keeping a container out of the user's git folders; see PrivateGit.
namespace sandpiper::engine {

/// Marks a container that has git folders of its own, or the user's read-only.
constexpr const char *gitLabel = "sandpiper.git";

/// Adds the mounts for the writable folders of a request to create a container. On another computer, it looks for
/// repositories with a throw-away container of the same image.
[[nodiscard]] Result<void> addPrivateGit(Json &request, const std::shared_ptr<Engine> &engine, const PrivateGit &git,
                                         const Call &call);

/// Fills the volumes that serve as git folders on another computer, before the container first starts.
[[nodiscard]] Result<void> fillGitVolumes(Engine &engine, const std::string &containerId, const Call &call);

/// Releases the git folders of a container that is gone. Its commits stay on this computer.
void releasePrivateGit(Engine &engine, const PrivateGit &git, const Call &call);

} // namespace sandpiper::engine
