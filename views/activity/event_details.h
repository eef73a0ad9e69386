#pragma once

#include "core/store/file_changes.h"
#include "views/changes/review_state.h"
#include "views/common/widgets/notices.h"

class QComboBox;
class QPlainTextEdit;

namespace sandpiper {

class ChangeView;
class ElidedLabel;

/// Shows one event in full: the difference made while it ran, or else its text and what it printed. It also offers to
/// go back to before the event.
class EventDetails : public QWidget
{
    Q_OBJECT

public:
    /// Problems are shown in `report`.
    EventDetails(LiveFleet &live, Banner *report);

    /// Shows an event, or nothing if it is null.
    void showActivity(const ActivityEvent *event);
    [[nodiscard]] QString text() const;

    /// Returns whether the event is a connection of a session whose network can still be changed.
    [[nodiscard]] bool canChangeNetwork() const;
    void openNetwork();

private:
    struct Loaded
    {
        std::vector<FileChange> changes;
        std::shared_ptr<const Comparison> comparison; ///< Null if there are no contents to compare.
        std::optional<Checkpoint> before;
        QStringList overlapping; ///< Other commands that may have made the changes.
        std::string lastOutput;  ///< Of a session that has ended.
    };

    [[nodiscard]] static Result<Loaded> load(const Fleet &fleet, const ActivityEvent &event, const Call &call);
    void showLoaded();
    void askToRestore();

    LiveFleet &m_live;
    Banner *m_report;
    std::optional<ActivityEvent> m_event;
    Loaded m_loaded;

    ElidedLabel *m_heading;
    QComboBox *m_file;
    QPushButton *m_showsText;
    QPushButton *m_restore;
    QPushButton *m_changeNetwork;
    Banner *m_overlap;
    QPlainTextEdit *m_text;
    ChangeView *m_change;
    QStackedWidget *m_forms;
    Job m_loading;
    Job m_comparing;
};

} // namespace sandpiper
