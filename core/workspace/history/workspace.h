#pragma once

#include "core/workspace/history/commit_state.h"
#include "core/workspace/history/repositories.h"
#include "core/workspace/history/scan.h"
#include "core/workspace/history/version.h"

namespace sandpiper {

/// A session's work directory and its past. It only reads the session, and reads each of its repositories only once.
/// A call's progress counts the files seen. Safe to use from several threads.
class Workspace
{
public:
    /// Does no I/O. The user's own rules for risks are in `settingsFolder`.
    Workspace(std::shared_ptr<Files> files, std::string root, Checkpoints checkpoints, std::string settingsFolder,
              WorkspaceSources sources);

    [[nodiscard]] const Checkpoints &checkpoints() const { return m_checkpoints; }
    [[nodiscard]] Repositories &repositories() const { return *m_repositories; }
    [[nodiscard]] bool isGone() const { return m_sources.isGone; }
    [[nodiscard]] std::optional<Timestamp> createdAt() const;
    [[nodiscard]] Result<RiskRules> riskRules() const { return RiskRules::load(m_settingsFolder); }

    /// Takes a checkpoint. With the trigger FirstSeen, it fails as Exists if there already is one.
    [[nodiscard]] Result<Checkpoint> takeCheckpoint(CheckpointTrigger trigger, const std::string &label, Depth depth,
                                                    const Call &call) const;

    /// Loads any version of the workspace but the current one. See sideOfCommit() for `files`, which may be null.
    [[nodiscard]] Result<Side> recall(const Version &version, const Side *files, const Call &call,
                                      const TreeScope &scope = {}) const;

    /// Compares two versions. If paths are `chosen`, it may look at nothing else, and so miss that one was renamed.
    [[nodiscard]] Result<Comparison> compare(const Version &from, const Version &to, Depth depth, const Call &call,
                                             const std::set<std::string> &chosen = {}) const;
    /// Compares a version with a state that has been read already.
    [[nodiscard]] Result<Comparison> compare(const Version &from, Side to, const Call &call,
                                             const TreeScope &scope = {}) const;

    /// Scans the workspace as it is now. `known` is the newest checkpoint's snapshot, if the caller has that already.
    [[nodiscard]] Result<Side> scan(const Snapshot *known, Depth depth, const Call &call,
                                    const TreeScope &scope = {}) const;

    /// Returns the workspace as it is now or, if the session is gone, as it was last seen.
    [[nodiscard]] Result<Side> present(Depth depth, const Call &call) const;
    /// Returns whether a scan of this depth reads every file.
    [[nodiscard]] bool readsEverything(Depth depth) const;

    /// Loads the work directory as the image has it, and reads the image if that has not been done yet.
    [[nodiscard]] Result<Side> image(const Call &call) const;
    [[nodiscard]] Result<Side> recall(KeptState state, std::string title) const;

private:
    [[nodiscard]] Result<Comparison> compareWithin(const Version &from, const Version &to, Depth depth,
                                                   const TreeScope &scope, const Call &call) const;
    [[nodiscard]] Result<Version> withoutUsual(const Version &version) const;
    [[nodiscard]] Result<Side> lastSeen(const Call &call) const;

    std::shared_ptr<Files> m_files;
    std::string m_root;
    Checkpoints m_checkpoints;
    std::string m_settingsFolder;
    WorkspaceSources m_sources;
    std::shared_ptr<Repositories> m_repositories;
};

} // namespace sandpiper
