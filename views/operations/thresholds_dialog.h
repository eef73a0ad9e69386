#pragma once

#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Sets when alerts are raised: for every session, or for those of a host or a tenant.
class ThresholdsDialog : public FormDialog
{
    Q_OBJECT

public:
    ThresholdsDialog(LiveFleet &live, const std::string &host, const std::string &tenant, QWidget *parent);

private:
    void submit() override;
    void showRule();
    [[nodiscard]] ThresholdRule chosenScope() const;

    LiveFleet &m_live;
    QComboBox *m_host;
    QLineEdit *m_tenant;
    std::array<QLineEdit *, ThresholdRule::keys.size()> m_fields = {};
    Job m_saving;
};

} // namespace sandpiper
