#include "views/terminal/copy_offer.h"

#include "views/common/words.h"

namespace sandpiper {

CopyOffer::CopyOffer(QWidget *parent)
    : QLabel(parent)
{
    setObjectName("copyOffer");
    setProperty("role", "hint");
    setTextFormat(Qt::PlainText);
    setAttribute(Qt::WA_TransparentForMouseEvents);
    hide();
}

void CopyOffer::offer(const QString &text)
{
    if (text == m_offered)
        return;
    m_offered = text;
    setVisible(!text.isEmpty());
    fitInto(m_area);
}

void CopyOffer::fitInto(const QRect &area)
{
    constexpr int previewLength = 80;
    constexpr int margins = 24;
    m_area = area;
    const QString preview = shown(m_offered.left(previewLength).simplified().toStdString());
    const QString line = tr("Ctrl+Shift+C copies %n character(s) from the program: %1", nullptr, m_offered.size())
                             .arg(m_offered.size() > previewLength ? preview + u'…' : preview);
    setText(fontMetrics().elidedText(line, Qt::ElideRight, area.width() - margins));
    adjustSize();
    move(area.right() + 1 - width(), area.top());
}

} // namespace sandpiper
