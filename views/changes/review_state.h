#pragma once

#include "core/review/session_restore.h"
#include "views/common/fleet/file_access.h"
#include "views/common/widgets/list_model.h"

namespace sandpiper {

/// The comparison that an open session's tabs share: which two states, and how they differ.
class ReviewState : public QObject
{
    Q_OBJECT

public:
    struct Findings
    {
        std::vector<Checkpoint> checkpoints;
        Version from; ///< By number, if it is a checkpoint.
        Version to = {Version::Present};
        Result<Comparison> comparison = Failure(Error());
        Result<std::optional<std::vector<ImageChange>>> outside;
        bool hasUntakenCommits = false;
        std::optional<Error> staleBecause; ///< Why it could not be made again.

        /// By the path from the work directory. A folder that only holds changes has no status.
        std::map<std::string, std::optional<ChangeStatus>> marks;

        [[nodiscard]] bool lacksBaseline() const { return checkpoints.empty() && from.kind != Version::Head; }
    };

    ReviewState(LiveFleet &live, SessionKey key, QObject *parent);

    [[nodiscard]] FileAccess &access() const { return *m_access; }

    /// Returns the findings, or null until the first comparison has ended.
    [[nodiscard]] const std::shared_ptr<const Findings> &findings() const { return m_findings; }
    [[nodiscard]] bool isComparing() const { return m_comparing.isRunning(); }

    void choose(Version from, Version to);
    void refresh(Depth depth = Depth::Quick);
    void cancel();

    /// Compares again, unless reading would disturb the session. A comparison under way finishes first.
    void refreshUnasked();

    [[nodiscard]] Cell markOf(const std::string &file) const;

Q_SIGNALS:
    void started();
    void progressed(std::uint64_t filesSeen);
    void changed();

private:
    FileAccess *m_access;
    Version m_from;
    Version m_to = {Version::Present};
    Depth m_depth = Depth::Quick;
    std::shared_ptr<const Findings> m_findings;
    bool m_isOutdated = false;
    Job m_comparing;
};

/// Returns the letter and the colour that mark a status.
[[nodiscard]] Cell markOf(ChangeStatus status);

/// Describes a checkpoint, such as "first seen, 09:12".
[[nodiscard]] QString describe(const Checkpoint &checkpoint);
[[nodiscard]] QString describe(const Side &side);

} // namespace sandpiper
