#pragma once

#include "core/gate/host_policy.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Says that a service's policy is not the intended one, and offers to apply that again or to accept this one. Of
/// several such services it shows the first.
class DriftNotices : public QWidget
{
    Q_OBJECT

public:
    explicit DriftNotices(LiveFleet &live);

    /// Shows the drift of one host, or of any if the name is empty, or of none.
    void showFor(const std::optional<std::string> &host);

Q_SIGNALS:
    void resolved();

private:
    struct Plan
    {
        ServicePolicy seen;
        PolicyDrift drift;
        PolicyReview review;
    };

    void build();
    void askToApplyAgain();
    void applyAgain(const std::shared_ptr<HostHandle> &host, const Plan &plan);
    void accept();
    void finish(const Result<void> &outcome);

    LiveFleet &m_live;
    std::string m_host;
    std::string m_drift;
    QFrame *m_frame = nullptr; ///< Made when first shown.
    QLabel *m_text = nullptr;
    QPushButton *m_apply = nullptr;
    QPushButton *m_accept = nullptr;
    Banner *m_report = nullptr;
    Job m_working;
};

} // namespace sandpiper
