#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"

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
