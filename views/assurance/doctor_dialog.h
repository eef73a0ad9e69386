#pragma once

#include "views/common/form_dialog.h"
#include "views/common/live_fleet.h"

namespace sandpiper {

/// Says why a host cannot be used and what to do about it, and checks again once that is done.
class DoctorDialog : public FormDialog
{
    Q_OBJECT

public:
    DoctorDialog(LiveFleet &live, std::string host, QWidget *parent);

private:
    void submit() override;

    LiveFleet &m_live;
    std::string m_host;
    Job m_examining;
};

} // namespace sandpiper
