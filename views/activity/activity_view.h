#pragma once

#include "core/store/activity_export.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"

class QPlainTextEdit;

namespace sandpiper {

/// Shows the journal, newest first and kept current: of one session, or of the whole fleet.
class ActivityView : public QWidget
{
    Q_OBJECT

public:
    ActivityView(LiveFleet &live, std::optional<SessionKey> session);

Q_SIGNALS:
    void openRequested(const sandpiper::SessionKey &key);

protected:
    void showEvent(QShowEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;

private:
    [[nodiscard]] ActivityQuery query() const;
    void search();
    void askWhereToExport(ActivityFormat format);
    void followJournal();
    void showEvents(Result<std::vector<ActivityEvent>> found);
    void showCoverage();
    void showDetails();
    void openNetwork(const ActivityEvent &connection);
    void showMenu(const QPoint &place);
    void askToForget(const SessionKey &session, const QString &name);
    [[nodiscard]] const ActivityEvent *current() const;

    /// Returns whether the event is a connection of a session whose network can still be changed.
    [[nodiscard]] bool canChangeNetwork(const ActivityEvent &event) const;

    LiveFleet &m_live;
    std::optional<SessionKey> m_session;
    int m_limit;
    bool m_outdated = false;

    QLineEdit *m_search;
    QComboBox *m_actor;
    QPushButton *m_forget;
    Banner *m_coverage;
    Banner *m_report;
    ListModel<ActivityEvent> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    Banner *m_more;
    QPlainTextEdit *m_details;
    QPushButton *m_changeNetwork;
    Job m_searching;
    Job m_forgetting;
    Job m_exporting;
};

} // namespace sandpiper
