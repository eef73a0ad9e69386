#pragma once

#include "core/base/call.h"
#include "core/model/sessions/network.h"

namespace sandpiper::gateway {

/// Describes one sandbox's gateway.
struct Settings
{
    std::string folder; ///< What the sandbox mounts at door::folder. Its parent must be private.
    std::string dataFolder;
    NetworkAccess access; ///< As the sandbox was created.
    std::string project;  ///< The user's folder that the sandbox works in, if there is one.
};

/// Returns the folder for what the sandbox must not even read, since it could then hold a lock that a change waits for.
[[nodiscard]] std::string privateFolderOf(const std::string &folder);

/// Stores the changes to what a sandbox may reach, and the places that are allowed for its project. Safe to use from
/// any thread and process. Making one does no I/O.
class NetworkStore
{
public:
    static constexpr size_t maxPlaces = 200;

    explicit NetworkStore(const Settings &settings);

    [[nodiscard]] Result<NetworkRules> load() const;
    [[nodiscard]] Result<void> save(const NetworkChange &change, const Call &call) const;

private:
    [[nodiscard]] Result<void> saveForProject(const NetworkRule &rule, const Call &call) const;

    NetworkRules m_initial;
    std::string m_file;
    std::string m_projectFile;
};

} // namespace sandpiper::gateway
