#pragma once

#include "core/backends/engine/engine_host.h"
#include "core/base/formats/json.h"

namespace sandpiper::engine {

class EngineClient;

/// What an engine says that it can enforce.
struct EngineTraits
{
    bool isPodman = false;
    bool isRootless = false;
    bool isInVirtualMachine = false;
    bool remapsUsers = false; ///< Docker's userns-remap.
    bool usesSelinux = false;
    bool runsLinux = true;
    bool limitsMemory = false;
    bool limitsSwap = false;
    bool limitsCpus = false;
    bool limitsProcesses = false;
    int cpus = 0;
    std::string usualRuntime;
    std::vector<std::string> runtimes;

    [[nodiscard]] static Result<EngineTraits> of(EngineClient &client, const Call &call);
    [[nodiscard]] Result<void> checkMode() const;
};

/// A request to create a container, and where it falls short of its profile.
struct ContainerSettings
{
    Json request;
    std::vector<std::string> weaknesses;
    std::vector<std::string> foldersToOpen; ///< The engine makes these for root, and the sandbox's user is another.
    std::string ownWorkDir;                 ///< One of those too, if the image names a user. Empty if it is mounted.
    bool canBeObserved = false;
};

/// Where the engine runs, as far as a sandbox's folders are concerned.
struct EnginePlace
{
    WorkspaceCheck checkFolder;
    bool isThisComputer = false;
    WorkspaceCheck checkMount = checkFolder;
};

/// Builds the request to create a container. Refuses a profile if going without one of its settings would be a
/// different sandbox, not just a weaker one.
[[nodiscard]] Result<ContainerSettings> containerSettingsFor(const SandboxSpec &spec, const EngineTraits &engine,
                                                             const EnginePlace &place, const Call &call);

} // namespace sandpiper::engine
