#pragma once

#include "core/workspace/history/comparison.h"

namespace sandpiper {

/// `before` is what the path should become, and `after` what it is now.
struct RestoreStep : Difference
{
    std::string conflict; ///< Why it is left alone, as a sentence. Empty if it is not.
    std::string whyKept;  ///< Why it is left alone on purpose, as a sentence. Empty if it is not.

    [[nodiscard]] bool isCarriedOut() const { return conflict.empty() && whyKept.empty(); }

    /// Returns "Put back", "Delete", "Set the mode of" or "Keep".
    [[nodiscard]] std::string_view verb() const;
};

/// Plans the steps that would make the chosen paths of `present` match `target`; see isAmong(). Nothing is planned that
/// could not be undone from `present`, or that has changed since `seen`, which may be null. The steps point into the
/// snapshots.
[[nodiscard]] Result<std::vector<RestoreStep>> planRestore(const Side &target, const Side &present,
                                                           const std::set<std::string> &chosen, const Snapshot *seen);

struct RestoreOutcome
{
    size_t restored = 0;
    std::vector<Omission> conflicts;
    std::vector<Omission> kept; ///< Left alone on purpose.
};

/// Carries out a plan, and continues after a step that fails. The call's progress counts the files written.
[[nodiscard]] Result<RestoreOutcome> carryOutRestore(Files &files, const std::string &root,
                                                     const std::vector<RestoreStep> &plan, const Side &target,
                                                     const Snapshot &present, const Call &call);

} // namespace sandpiper
