#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Says, at the first quit, that recording goes on. It is accepted once the user's choices have been saved.
class FirstQuitDialog : public FormDialog
{
    Q_OBJECT

public:
    FirstQuitDialog(LiveFleet &live, QWidget *parent);

private:
    void submit() override;

    LiveFleet &m_live;
    QCheckBox *m_keepsRecording;
    QCheckBox *m_atLogin;
    Job m_saving;
};

} // namespace sandpiper
