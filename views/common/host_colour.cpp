#include "views/common/host_colour.h"

#include <QPainter>

#include <map>

namespace sandpiper {
namespace {

struct HostColourLook
{
    const char *title;
    QRgb value; ///< Dark enough for white text, and light enough for a dark page.
};

const HostColourLook &lookOfColour(const std::string &colour)
{
    static const std::map<std::string, HostColourLook> looks = {
        {"red", {QT_TRANSLATE_NOOP("sandpiper::HostBand", "Red"), 0xd13438}},
        {"orange", {QT_TRANSLATE_NOOP("sandpiper::HostBand", "Orange"), 0xbc5a00}},
        {"green", {QT_TRANSLATE_NOOP("sandpiper::HostBand", "Green"), 0x1b8546}},
        {"blue", {QT_TRANSLATE_NOOP("sandpiper::HostBand", "Blue"), 0x2f6fe0}},
        {"purple", {QT_TRANSLATE_NOOP("sandpiper::HostBand", "Purple"), 0x8655d8}},
    };
    return looks.at(colour);
}

} // namespace

QString titleOfColour(const std::string &colour)
{
    return colour.empty() ? QString() : HostBand::tr(lookOfColour(colour).title);
}

QIcon hostSwatch(const std::string &colour)
{
    if (colour.empty())
        return {};
    QPixmap swatch(32, 32);
    swatch.fill(Qt::transparent);
    QPainter painter(&swatch);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(lookOfColour(colour).value));
    painter.drawRoundedRect(4, 4, 24, 24, 6, 6);
    painter.end();
    return swatch;
}

void paintHostMark(QPainter &painter, const QRect &area, const std::string &colour)
{
    if (!colour.empty())
        painter.fillRect(area.left(), area.top(), 4, area.height(), QColor(lookOfColour(colour).value));
}

HostBand::HostBand()
{
    setObjectName("hostBand");
    setFixedHeight(22);
    hide();
}

void HostBand::showHost(const QString &title, const std::string &colour)
{
    const QColor value = colour.empty() ? QColor() : QColor(lookOfColour(colour).value);
    if (value == m_colour && title == accessibleName())
        return;
    m_colour = value;
    setAccessibleName(title);
    setVisible(m_colour.isValid());
    update();
}

void HostBand::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    QFont bold = font();
    bold.setPixelSize(12);
    bold.setWeight(QFont::DemiBold);
    painter.setFont(bold);
    painter.setPen(Qt::white);
    painter.fillRect(rect(), m_colour);
    painter.drawText(rect(), Qt::AlignCenter, accessibleName());
}

} // namespace sandpiper
