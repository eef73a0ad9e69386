#pragma once

#include "core/base/call.h"
#include "core/policy/allowlist.h"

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

/// Returns the folder of the list that the sandbox shares with its project, or an empty string if it shares none.
[[nodiscard]] std::string projectFolderOf(const Settings &settings);

/// A private place is allowed by its address, so this turns the one name that always has the same address into that.
[[nodiscard]] Destination withoutLocalhost(Destination destination);

/// Parses a place that a person typed into an entry for a rule.
[[nodiscard]] Result<std::string> parsePlace(std::string_view text);

/// Stores the changes to what a sandbox may reach, and those for its whole project. Safe to use from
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
