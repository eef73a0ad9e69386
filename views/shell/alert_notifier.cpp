#include "views/shell/alert_notifier.h"

#include "views/common/words.h"

namespace sandpiper {

AlertNotifier::AlertNotifier(LiveFleet &live, QObject *parent)
    : DesktopNotice(tr("Show"), Lasts::AWhile, parent)
{
    connect(&live, &LiveFleet::alertsArose, this, &AlertNotifier::announce);
}

void AlertNotifier::announce(const std::vector<Alert> &news)
{
    QStringList lines;
    for (const Alert &alert : news)
        lines << shown(alert.text);
    m_subject = news.front().subject;
    show(news.size() == 1 ? titleOf(news.front().kind) : tr("%1 things need attention").arg(news.size()),
         firstFew(lines));
}

} // namespace sandpiper
