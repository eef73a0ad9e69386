#pragma once

#include "core/review/change_summary.h"
#include "core/review/review_store.h"
#include "core/review/session_restore.h"
#include "views/changes/change_groups.h"
#include "views/common/fleet/file_access.h"
#include "views/common/widgets/list_model.h"

namespace sandpiper {

/// Which part of a session's work is shown.
struct ReviewScope
{
    Version from = {Version::Start};
    Version to = {Version::Present};
    std::optional<ObjectId> commit; ///< If set, only that commit's changes.
    std::string otherSession;       ///< If set, the address of a session whose files are the earlier side.

    /// Returns whether the later side is the session's own files, and the earlier one is of its own past.
    [[nodiscard]] bool endsNow() const { return to.kind == Version::Present && !commit && otherSession.empty(); }

    bool operator==(const ReviewScope &) const = default;
};

/// The review that an open session's tabs share: its work, and how the two chosen states differ.
class ReviewState : public QObject
{
    Q_OBJECT

public:
    struct Findings
    {
        ReviewScope scope;
        std::vector<Checkpoint> checkpoints;
        std::shared_ptr<const Review> review; ///< Null if the files cannot be read.
        Result<std::shared_ptr<const Comparison>> comparison = Failure(Error());
        std::vector<ChangeGroup> groups; ///< They point into the comparison.
        Result<std::optional<std::vector<ImageChange>>> outside;
        std::string takenAs;               ///< The branch, if the work is as it was when it was last taken.
        std::string takenChoice;           ///< See TakeLog::choice.
        std::optional<Error> staleBecause; ///< Why it could not be made again.

        /// By the path from the work directory. A folder that only holds changes has no status.
        std::map<std::string, std::optional<ChangeStatus>> statuses;

        /// Returns the changes that are neither set aside nor git's own.
        [[nodiscard]] std::vector<const ChangeItem *> itemsToRead() const;
    };

    ReviewState(LiveFleet &live, SessionKey key, const std::string &name, QObject *parent);

    [[nodiscard]] FileAccess &access() const { return *m_access; }

    /// Returns the findings, or null until the first comparison has ended.
    [[nodiscard]] const std::shared_ptr<const Findings> &findings() const { return m_findings; }
    /// Returns the comparison that was found, or null.
    [[nodiscard]] std::shared_ptr<const Comparison> comparison() const;
    [[nodiscard]] const ReviewScope &scope() const { return m_scope; }
    [[nodiscard]] bool isComparing() const { return m_comparing.isRunning(); }

    /// Shows a part of the work that has been read, with the checkpoints and takes as they are now.
    void choose(ReviewScope scope);
    void refresh(Depth depth = Depth::Quick);
    void cancel();

    /// Compares again, unless reading would disturb the session. A comparison under way finishes first.
    void refreshUnasked();

    /// Until this is called, refreshUnasked() reads no session of which Sandpiper keeps no copy already.
    void noteWanted() { m_isWanted = true; }

    /// Returns the item's summary, or null until it has been worked out.
    [[nodiscard]] const ChangeSummary *summaryOf(const ChangeItem &item) const;

    [[nodiscard]] Cell markOf(const std::string &file) const;

Q_SIGNALS:
    void started();
    void progressed(std::uint64_t filesSeen);
    void changed();
    void summarised();

private:
    using Summaries = std::map<std::string, ChangeSummary>; ///< By ChangeItem::mark.

    void compare(std::shared_ptr<const Findings> earlier);
    void show(std::shared_ptr<Findings> findings);
    void summariseChanges();

    FileAccess *m_access;
    ReviewScope m_scope;
    Depth m_depth = Depth::Quick;
    std::shared_ptr<const Findings> m_findings;
    std::shared_ptr<const Summaries> m_summaries = std::make_shared<Summaries>();
    bool m_isWanted = false;
    bool m_isOutdated = false;
    Job m_comparing;
    Job m_summarising;
};

/// Returns the letter and the colour that mark a status.
[[nodiscard]] Cell markOf(ChangeStatus status);

/// Describes a checkpoint, such as "first seen, 09:12".
[[nodiscard]] QString describe(const Checkpoint &checkpoint);
[[nodiscard]] QString describe(const Side &side);

} // namespace sandpiper
