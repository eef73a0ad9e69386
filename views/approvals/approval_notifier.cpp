#include "views/approvals/approval_notifier.h"

#include "core/base/secrets/masking.h"
#include "views/common/words.h"

#include <algorithm>

namespace sandpiper {

ApprovalNotifier::ApprovalNotifier(LiveFleet &live, QObject *parent)
    : DesktopNotice(tr("Review"), Lasts::UntilWithdrawn, parent)
    , m_live(live)
{
    connect(&live, &LiveFleet::approvalsUpdated, this, &ApprovalNotifier::follow);
}

void ApprovalNotifier::follow()
{
    const std::vector<Approval> &waiting = m_live.approvals();
    std::set<std::string> ids;
    std::ranges::transform(waiting, std::inserter(ids, ids.end()), &Approval::id);
    const bool hasNews = !std::ranges::includes(m_previous, ids);
    m_previous = ids;
    if (waiting.empty())
        withdraw();
    if (!hasNews)
        return;

    constexpr qsizetype maxBodyLength = 160;
    const Approval &newest = waiting.back();
    const QString whole = shown(newest.operation + " " + maskSecrets(newest.target));
    const QString session = shown(newest.host + "/" + newest.session);
    show(waiting.size() == 1
             ? tr("%1 is waiting for approval").arg(session)
             : tr("%1 and %2 more are waiting for approval").arg(session, QString::number(waiting.size() - 1)),
         whole.size() > maxBodyLength ? whole.left(maxBodyLength) + "…" : whole);
    Q_EMIT arrived();
}

} // namespace sandpiper
