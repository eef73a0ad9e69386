#include "views/sessions/session_tabs.h"

#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

namespace sandpiper {

SessionTabs::SessionTabs()
    : m_bar(new QTabBar)
    , m_alerts(new Banner("hostAlerts"))
{
    m_bar->setObjectName("sessionTabs");
    m_bar->setAccessibleName(tr("Which sessions to show"));
    m_bar->setExpanding(false);
    m_bar->setUsesScrollButtons(false);
    for (int tab = 0; tab < SessionsModel::TabCount; ++tab)
        m_bar->addTab({});
    setLayout(makeColumn({makeRow({m_bar, Stretch()}, {pageMargin - 2, 0, 0, 0}), makeRule(), m_alerts}));
    connect(m_bar, &QTabBar::currentChanged, this, &SessionTabs::changed);
}

void SessionTabs::showCounts(const SessionsModel &sessions, const std::vector<Alert> &rowlessAlerts)
{
    const std::array titles = {tr("All"), tr("Needs attention"), tr("To review"), tr("Running"), tr("Asleep")};
    for (int tab = 0; tab < SessionsModel::TabCount; ++tab) {
        const bool isAttention = tab == SessionsModel::Attention;
        const auto count =
            sessions.countOf(static_cast<SessionsModel::Tab>(tab)) + (isAttention ? std::ssize(rowlessAlerts) : 0);
        const QString text = QString("%1%2 %3").arg(isAttention && count > 0 ? "▲ " : "", titles.at(tab)).arg(count);
        if (m_bar->tabText(tab) != text)
            m_bar->setTabText(tab, text);
    }

    QStringList lines;
    for (const Alert &alert : current() == SessionsModel::Attention ? rowlessAlerts : std::vector<Alert>())
        lines << "▲ " + shown(alert.text);
    m_alerts->showMessage(firstFew(lines), Tone::Warning, {tr("Show alerts"), [this] { Q_EMIT alertsRequested(); }});
}

} // namespace sandpiper
