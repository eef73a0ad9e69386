#include "views/terminal/terminal_view.h"

#include <QDesktopServices>
#include <QLabel>
#include <QUrl>

namespace sandpiper {
namespace {

QUrl urlOf(const terminal::WebLink &link)
{
    return QUrl::fromEncoded(QByteArray::fromStdString(link.target));
}

} // namespace

/// Nothing for an address that a browser might read otherwise than it is shown.
std::optional<terminal::WebLink> TerminalView::linkUnder(QPoint point) const
{
    const std::optional<terminal::WebLink> link =
        terminal::linkAt(content(), textPointAt(point, terminal::SelectionUnit::Word));
    return link && urlOf(*link).isValid() && !urlOf(*link).host().isEmpty() ? link : std::nullopt;
}

void TerminalView::pointAt(std::optional<QPoint> point)
{
    m_pointer = point;
    const std::optional<terminal::WebLink> link = point ? linkUnder(*point) : std::nullopt;
    if (link == m_link)
        return;
    m_link = link;
    viewport()->setCursor(link ? Qt::PointingHandCursor : Qt::IBeamCursor);
    viewport()->update();
    m_linkHint->setVisible(link.has_value());
    if (!link)
        return;

    // The site comes first and keeps its end, because an address can begin like another's.
    const QUrl url = urlOf(*link);
    const QFontMetrics metrics = m_linkHint->fontMetrics();
    const int room = viewport()->width() - 24;
    const QString site = metrics.elidedText(url.host(QUrl::FullyEncoded), Qt::ElideLeft, room / 2);
    const QString hint = tr("Ctrl+click opens %1 · %2").arg(site, url.toString(QUrl::FullyEncoded));
    m_linkHint->setText(metrics.elidedText(hint, Qt::ElideRight, room));
    m_linkHint->adjustSize();
    const int bottom = viewport()->height() - m_linkHint->height();
    m_linkHint->move(0, point->y() < bottom - m_renderer.cellSize().height() ? bottom : 0);
}

/// Only the link whose target is on show, whatever the program has put there since.
bool TerminalView::openLinkUnder(QPoint point)
{
    if (!m_link || m_link != linkUnder(point))
        return false;
    QDesktopServices::openUrl(urlOf(*m_link));
    return true;
}

} // namespace sandpiper
