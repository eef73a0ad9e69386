#pragma once

#include "core/workspace/history/checkpoints.h"
#include "core/workspace/history/start_commit.h"
#include "core/workspace/history/workspace_sources.h"

namespace sandpiper {

/// The git repositories in a workspace, by their folders. Each is read only once. Safe to use from several threads.
class Repositories
{
public:
    /// Does no I/O. The copies are kept beside the checkpoints.
    Repositories(Checkpoints checkpoints, WorkspaceSources sources);

    /// Fails as NotFound if the folder is no work tree.
    [[nodiscard]] Result<std::shared_ptr<RepositoryCopy>> at(const std::string &folder, const Call &call);

    /// Learns from a whole snapshot where the main repository is.
    void noteFiles(const Snapshot &snapshot);

    /// Returns the folder of the main repository: the top, unless the only repository is one level below that.
    [[nodiscard]] std::string mainFolder() const;

    /// Returns the commit from which the work began in a repository, or nullopt if it had none.
    [[nodiscard]] Result<std::optional<StartCommit>> startCommit(const std::string &folder, const Call &call);

    /// Returns when the session was created, also once it is gone.
    [[nodiscard]] std::optional<Timestamp> createdAt() const;

private:
    [[nodiscard]] Result<std::shared_ptr<RepositoryCopy>> fetch(const std::string &folder, const Call &call) const;

    Checkpoints m_checkpoints;
    WorkspaceSources m_sources;
    mutable std::mutex m_mutex;
    std::string m_mainFolder;
    std::map<std::string, Result<std::shared_ptr<RepositoryCopy>>> m_found;
};

} // namespace sandpiper
