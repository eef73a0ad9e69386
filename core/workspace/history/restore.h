#pragma once

#include "core/workspace/history/comparison.h"

namespace sandpiper {

/// `before` is what the path should become, and `after` what it is now.
struct RestoreStep : Difference
{
    std::string conflict; ///< Why it is left alone, as a sentence. Empty if it is not.
    std::string whyKept;  ///< The same, where leaving it alone is what a restore is meant to do.

    [[nodiscard]] bool isCarriedOut() const { return conflict.empty() && whyKept.empty(); }

    /// "Put back", "Delete", "Set the mode of", "Keep".
    [[nodiscard]] std::string_view verb() const;
};

/// What would make the chosen paths of `present` as they are in `target`; see isAmong(). Nothing is planned that could
/// not be undone from `present`, or that has changed since `seen`, which may be null. The steps point into the
/// snapshots.
[[nodiscard]] Result<std::vector<RestoreStep>> planRestore(const Side &target, const Side &present,
                                                           const std::set<std::string> &chosen, const Snapshot *seen);

struct RestoreOutcome
{
    size_t restored = 0;
    std::vector<Omission> conflicts;
    std::vector<Omission> kept; ///< Left alone on purpose.
};

/// Goes on after a step that fails. The call's progress counts the steps.
[[nodiscard]] Result<RestoreOutcome> carryOutRestore(Files &files, const std::string &root,
                                                     const std::vector<RestoreStep> &plan, const Side &target,
                                                     const Snapshot &present, const Call &call);

} // namespace sandpiper
