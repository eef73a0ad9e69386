#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"

#include <QDialog>

class QCheckBox;
class QLabel;
class QPushButton;
class QTableView;

namespace sandpiper {

/// Says what an action would do to each of some sessions, then does it and says what came of each.
class ActionDialog : public QDialog
{
    Q_OBJECT

public:
    ActionDialog(LiveFleet &live, Ability action, const std::vector<SessionKey> &keys, QWidget *parent);

    /// Returns what the action is called for these sessions, or its plain name if they differ.
    [[nodiscard]] static QString verbFor(const LiveFleet &live, Ability action, const std::vector<SessionKey> &keys);

    /// While work is under way, this stops waiting for it instead of closing the dialog.
    void reject() override;

private:
    enum class Progress { Planned, Skipped, Queued, Working, Done, Failed };

    struct Step
    {
        SessionKey key;
        QString name;
        std::shared_ptr<SessionHandle> session;
        Progress progress = Progress::Planned;
        QString words;
    };

    [[nodiscard]] Ability actionFor(const Step &step) const;
    [[nodiscard]] qsizetype count(Progress progress) const;
    [[nodiscard]] std::vector<SessionKey> plannedKeys() const;
    [[nodiscard]] std::vector<Step> mergedSteps() const;
    void offerExport();
    void findUnexportedWork();
    void preview();
    void carryOut();
    [[nodiscard]] bool needsSlot(const Step &step) const;
    void startQueuedSteps();
    void finish(size_t step, const Result<void> &outcome);
    void showSteps();

    LiveFleet &m_live;
    Ability m_action;
    QString m_verb;
    std::vector<Step> m_steps;
    std::map<SessionKey, QString> m_unsavedWork; ///< Lines to add to what happens to each.
    std::list<Job> m_jobs;
    Job m_finding;
    Throttle m_previewing;

    ListModel<Step> *m_model;
    QTableView *m_table;
    QLabel *m_heading;
    QCheckBox *m_purge;
    QPushButton *m_export;
    QPushButton *m_cancel;
    QPushButton *m_confirm;
};

} // namespace sandpiper
