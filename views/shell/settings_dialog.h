#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Edits the Preferences.
class SettingsDialog : public FormDialog
{
    Q_OBJECT

public:
    SettingsDialog(LiveFleet &live, QWidget *parent);

Q_SIGNALS:
    void teamRequested();
    void themeSaved(sandpiper::Theme::Choice choice);

private:
    void submit() override;
    void addRecorderFields();
    void save(const Preferences &chosen);

    LiveFleet &m_live;
    QComboBox *m_theme;
    std::map<Alert::Kind, QCheckBox *> m_alerts;
    QLineEdit *m_retention;
    QCheckBox *m_records;
    QCheckBox *m_atLogin;
    QLineEdit *m_budget;
    QLabel *m_budgetUse;
    Job m_measuring;
    Job m_saving;
};

} // namespace sandpiper
