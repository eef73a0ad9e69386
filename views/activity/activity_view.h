#pragma once

#include "core/store/activity_export.h"
#include "views/activity/timeline_table.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"

namespace sandpiper {

class ActivityFilters;
class ElidedLabel;
class EventDetails;
class UsageStrip;

/// Shows the journal and keeps it current: one session's timeline, or the whole fleet's latest events.
class ActivityView : public QWidget
{
    Q_OBJECT

public:
    ActivityView(LiveFleet &live, std::optional<SessionKey> session);

    /// Turns the fleet's view to the timeline of one session, which may be gone.
    void showSession(std::optional<SessionKey> session);

Q_SIGNALS:
    void openRequested(const sandpiper::SessionKey &key);
    /// Asks for the changes of a session that is gone.
    void reviewRequested(const sandpiper::SessionKey &key, const std::string &name);

protected:
    void showEvent(QShowEvent *event) override;

private:
    struct Findings
    {
        std::vector<ActivityEvent> events;
        TimelineTable::Children children;
        std::vector<UsageStep> usage;
        std::vector<std::string> tenants;
    };

    [[nodiscard]] ActivityQuery query() const;
    void search();
    void followJournal();
    void readTranscripts();
    void showFindings(Result<Findings> found);
    void showCoverage();
    void showChosen();
    void openChosen();
    void showMenu(const QPoint &place);
    void askWhereToExport(ActivityFormat format);
    void askToForget(const SessionKey &session, const QString &name);

    LiveFleet &m_live;
    bool m_isOfFleet;
    std::optional<SessionKey> m_session;
    int m_limit;
    bool m_outdated = false;

    QLabel *m_title;
    ElidedLabel *m_totals;
    QPushButton *m_showAll;
    QPushButton *m_review;
    QPushButton *m_forget;
    ActivityFilters *m_filters;
    Banner *m_coverage;
    Banner *m_report;
    UsageStrip *m_strip;
    QWidget *m_stripFrame;
    TimelineTable *m_table;
    StatePane *m_pane;
    Banner *m_more;
    EventDetails *m_details;

    Job m_searching;
    Job m_reading;
    Job m_forgetting;
    Job m_exporting;
};

} // namespace sandpiper
