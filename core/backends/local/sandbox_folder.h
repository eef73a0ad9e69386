#pragma once

#include "core/backends/local/control_groups.h"
#include "core/base/clock.h"
#include "core/base/system/descriptor.h"
#include "core/model/sessions/profile.h"

namespace sandpiper::local {

/// What is stored about a built-in sandbox.
struct SandboxRecord
{
    std::string id;
    std::string suppliedWorkspace; ///< The user's own folder, if they gave one.
    std::optional<Timestamp> createdAt;
    std::optional<Timestamp> startedAt;
    std::optional<Timestamp> stoppedAt;     ///< Unset while it runs, or if it ended without being stopped.
    Profile profile;                        ///< As it was at creation.
    EnforcedLimits held;                    ///< When it was last started.
    std::vector<std::string> controlGroups; ///< Folders that are still to be removed.
    bool isServiceWorkspace = false;        ///< See SandboxSpec.
    std::string project;                    ///< These two are from its Provision, if it had one.
    std::vector<ProfileMount> provided;
};

/// A connection to a running sandbox's first process.
struct InitConnection
{
    Descriptor socket;
    pid_t process = 0; ///< As this computer numbers it.
};

/// The folder in Sandpiper's data that holds one built-in sandbox: its record, its socket, its home folder and its
/// own workspace.
class SandboxFolder
{
public:
    explicit SandboxFolder(std::string folder);

    [[nodiscard]] const std::string &location() const { return m_folder; }
    [[nodiscard]] std::string name() const;
    [[nodiscard]] std::string file(std::string_view name) const;

    /// Returns the real path of the folder that the sandbox sees as /workspace.
    [[nodiscard]] std::string workspace(const SandboxRecord &record) const;

    /// Returns the real path of the sandbox's home folder.
    [[nodiscard]] std::string home() const;

    [[nodiscard]] Result<SandboxRecord> load() const;

    /// Saves the record, and notifies watchers of the parent folder.
    [[nodiscard]] Result<void> save(const SandboxRecord &record) const;

    /// Takes the lock that is held while starting, stopping or removing the sandbox.
    [[nodiscard]] Result<Descriptor> lock(const Call &call) const;

    /// Connects to the sandbox's first process. Fails as Conflict if the sandbox is not running.
    [[nodiscard]] Result<InitConnection> connect() const;

    /// Binds a fresh socket for the sandbox's first process to listen on.
    [[nodiscard]] Result<Descriptor> bindSocket() const;

private:
    std::string m_folder;
};

} // namespace sandpiper::local
