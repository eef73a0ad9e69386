#pragma once

#include "core/workspace/history/checkpoints.h"

namespace sandpiper {

/// Names a state of a workspace.
struct Version
{
    enum Kind {
        Latest, ///< The newest checkpoint, leaving aside those that Sandpiper took while the work went on.
        First,
        Numbered,
        Moment,   ///< The newest checkpoint that is no later than `at`, or else the first.
        Reviewed, ///< The checkpoint of the last review.
        Commit,
        Image,
        Nothing, ///< An empty workspace, against which every file is new.
        Start,   ///< The best that is known of the state from which the work began.
        Usual,   ///< Latest if someone asked for that checkpoint or it was taken at creation, and otherwise Start.
        Present,
    };

    Kind kind = Latest;
    int number = 0;
    Timestamp at;
    std::string revision; ///< For a commit, as git would name it.

    [[nodiscard]] static Version ofCommit(std::string revision)
    {
        return {.kind = Commit, .revision = std::move(revision)};
    }

    /// Parses one of our words in any case, a checkpoint's number, an age such as "5m", or a time in RFC 3339. Anything
    /// else names a commit, as does whatever follows "commit:".
    [[nodiscard]] static Result<Version> parse(std::string_view text);

    [[nodiscard]] bool namesCheckpoint() const { return kind <= Reviewed; }

    bool operator==(const Version &) const = default;
};

/// Returns the checkpoint that `version` names, or fails as NotFound.
[[nodiscard]] Result<Checkpoint> chooseCheckpoint(const std::vector<Checkpoint> &all, const Version &version);

} // namespace sandpiper
