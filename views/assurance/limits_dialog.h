#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Changes a container's limits, and shows them as they are read back.
class LimitsDialog : public FormDialog
{
    Q_OBJECT

public:
    LimitsDialog(LiveFleet &live, SessionKey key, const ResourceLimits &limits, QWidget *parent);

private:
    void submit() override;
    void apply(const ResourceLimits &wanted);

    LiveFleet &m_live;
    SessionKey m_key;
    std::map<std::string_view, QLineEdit *> m_fields; ///< By a profile's keys.
    Job m_changing;
};

} // namespace sandpiper
