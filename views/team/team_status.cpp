#include "views/team/team_status.h"

#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

namespace sandpiper {

TeamStatusLabel::TeamStatusLabel(const TeamLink &link)
    : m_link(link)
{
    setObjectName("teamStatus");
    setTextFormat(Qt::PlainText);
    hide();
    connect(&link, &TeamLink::statusUpdated, this, &TeamStatusLabel::showStatus);
}

void TeamStatusLabel::showStatus()
{
    const team::LinkStatus status = m_link.status().value_or(team::LinkStatus());
    setVisible(m_link.status().has_value());
    if (status.state == team::LinkStatus::Live)
        setText(tr("● Team: %1").arg(shown(status.operatorName)));
    else if (status.state == team::LinkStatus::Lost)
        setText(tr("▲ Team: link lost"));
    else
        setText(status.state == team::LinkStatus::Idle ? tr("○ Team: connecting") : tr("○ Team: catching up"));
    setTone(this, status.state == team::LinkStatus::Lost ? Tone::Warning : Tone::Muted);
    setToolTip(plainToolTip((shown(status.url) + '\n' + m_link.shortfall()).trimmed()));
}

} // namespace sandpiper
