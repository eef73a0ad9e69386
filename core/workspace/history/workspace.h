#pragma once

#include "core/workspace/history/checkpoints.h"
#include "core/workspace/history/comparison.h"
#include "core/workspace/history/git_head.h"
#include "core/workspace/history/scan.h"

namespace sandpiper {

/// Names a state of a workspace.
struct Version
{
    enum Kind {
        Latest, ///< The newest checkpoint, leaving aside automatic ones and those that a restore took for its own
                ///< undoing.
        First,
        Numbered,
        Head,
        Present,
        Moment, ///< The newest checkpoint that is no later than `at`, or else the first.
    };

    Kind kind = Latest;
    int number = 0;
    Timestamp at;

    /// Parses "latest", "first", "3", "HEAD" or "now" in any case, an age such as "5m", or a time in RFC 3339.
    [[nodiscard]] static Result<Version> parse(std::string_view text);

    bool operator==(const Version &) const = default;
};

/// Returns the checkpoint that `version` names, or fails as NotFound. `version` must be of a kind that names a
/// checkpoint.
[[nodiscard]] Result<Checkpoint> chooseCheckpoint(const std::vector<Checkpoint> &all, Version version);

/// A session's work directory and its past. It only reads the session. A call's progress counts the files seen.
class Workspace
{
public:
    using GitLocator = std::function<Result<GitLocation>()>;

    /// Does no I/O. The user's own rules for risks are in `settingsFolder`.
    Workspace(std::shared_ptr<Files> files, std::string root, Checkpoints checkpoints, std::string settingsFolder,
              GitLocator locateGit);

    [[nodiscard]] const Checkpoints &checkpoints() const { return m_checkpoints; }

    /// Takes a checkpoint. With the trigger FirstSeen, it fails as Exists if there already is one.
    [[nodiscard]] Result<Checkpoint> takeCheckpoint(CheckpointTrigger trigger, const std::string &label, Depth depth,
                                                    const Call &call) const;

    /// Loads any version of the workspace but the current one.
    [[nodiscard]] Result<Side> recall(Version version, const Call &call, const TreeScope &scope = {}) const;

    /// Compares two versions. If paths are `chosen`, it may look at nothing else, and so miss that one was renamed.
    [[nodiscard]] Result<Comparison> compare(Version from, Version to, Depth depth, const Call &call,
                                             const std::set<std::string> &chosen = {}) const;

    /// Scans the workspace as it is now. `known` is the newest checkpoint's snapshot, if the caller has that already.
    [[nodiscard]] Result<Side> scan(const Snapshot *known, Depth depth, const Call &call,
                                    const TreeScope &scope = {}) const;

private:
    [[nodiscard]] Result<Comparison> compareWithin(Version from, Version to, Depth depth, const TreeScope &scope,
                                                   const Call &call) const;

    std::shared_ptr<Files> m_files;
    std::string m_root;
    Checkpoints m_checkpoints;
    std::string m_settingsFolder;
    GitLocator m_locateGit;
};

} // namespace sandpiper
