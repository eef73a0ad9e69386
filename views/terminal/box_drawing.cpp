#include "views/terminal/box_drawing.h"

#include <QPainter>
#include <QPainterPath>

#include <algorithm>
#include <array>
#include <string_view>

namespace sandpiper {
namespace {

constexpr char32_t firstBoxLine = U'─';
constexpr char32_t firstBoxBlock = U'▀';
constexpr char32_t lastBoxBlock = U'▟';

/// For each character from U+2500, the weight of its left, right, upper and lower arm: 1 is light and 2 is heavy.
/// Dashed, double and diagonal lines have no entry and are left to the font.
constexpr std::string_view boxArmTable =
    "1100 2200 0011 0022 ---- ---- ---- ---- ---- ---- ---- ---- 0101 0201 0102 0202 "
    "1001 2001 1002 2002 0110 0210 0120 0220 1010 2010 1020 2020 0111 0211 0121 0112 "
    "0122 0221 0212 0222 1011 2011 1021 1012 1022 2021 2012 2022 1101 2101 1201 2201 "
    "1102 2102 1202 2202 1110 2110 1210 2210 1120 2120 1220 2220 1111 2111 1211 2211 "
    "1121 1112 1122 2121 1221 2112 1212 2221 2212 2122 1222 2222 ---- ---- ---- ---- "
    "---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- "
    "---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- ---- 0101 1001 1010 "
    "0110 ---- ---- ---- 1000 0010 0100 0001 2000 0020 0200 0002 1200 0012 2100 0021 ";
static_assert(boxArmTable.size() == 5 * (firstBoxBlock - firstBoxLine));

std::string_view boxArms(char32_t character)
{
    return boxArmTable.substr(5 * (character - firstBoxLine), 4);
}

void drawBoxArms(QPainter &painter, const QRect &cell, std::string_view arms, const QColor &colour)
{
    const auto thickness = [arms](int arm) { return arms[arm] == '2' ? 3 : arms[arm] - '0'; };
    const QPoint centre = cell.center();
    // An arm runs to the far side of the one that crosses it, which closes the corner.
    const int reachX = std::max(thickness(2), thickness(3)) / 2;
    const int reachY = std::max(thickness(0), thickness(1)) / 2;
    const auto horizontal = [&](int left, int right, int height) {
        painter.fillRect(left, centre.y() - height / 2, right - left + 1, height, colour);
    };
    const auto vertical = [&](int top, int bottom, int width) {
        painter.fillRect(centre.x() - width / 2, top, width, bottom - top + 1, colour);
    };
    horizontal(cell.left(), centre.x() + reachX, thickness(0));
    horizontal(centre.x() - reachX, cell.right(), thickness(1));
    vertical(cell.top(), centre.y() + reachY, thickness(2));
    vertical(centre.y() - reachY, cell.bottom(), thickness(3));
}

void drawRoundBoxCorner(QPainter &painter, const QRect &cell, std::string_view arms, const QColor &colour)
{
    const QPointF centre = QPointF(cell.center()) + QPointF(0.5, 0.5);
    const bool goesUp = arms[2] != '0';
    const qreal radius = cell.width() / 2.0;
    QPainterPath path({centre.x(), static_cast<qreal>(goesUp ? cell.top() : cell.bottom() + 1)});
    path.lineTo(centre.x(), centre.y() + (goesUp ? -radius : radius));
    path.quadTo(centre, {static_cast<qreal>(arms[0] != '0' ? cell.left() : cell.right() + 1), centre.y()});
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.strokePath(path, QPen(colour, 1, Qt::SolidLine, Qt::FlatCap));
    painter.restore();
}

void drawBoxBlock(QPainter &painter, const QRect &cell, char32_t character, QColor colour)
{
    const auto fillEighths = [&](int left, int top, int right, int bottom) {
        const auto point = [&cell](int x, int y) {
            return cell.topLeft() + QPoint(cell.width() * x / 8, cell.height() * y / 8);
        };
        painter.fillRect(QRect(point(left, top), point(right, bottom) - QPoint(1, 1)), colour);
    };
    if (character == U'▀' || character == U'▔') {
        fillEighths(0, 0, 8, character == U'▀' ? 4 : 1);
    } else if (character <= U'█') {
        fillEighths(0, static_cast<int>(U'█' - character), 8, 8);
    } else if (character <= U'▏') {
        fillEighths(0, 0, static_cast<int>(U'▏' - character) + 1, 8);
    } else if (character == U'▐' || character == U'▕') {
        fillEighths(character == U'▐' ? 4 : 7, 0, 8, 8);
    } else if (character <= U'▓') {
        colour.setAlpha(64 * static_cast<int>(character - U'░' + 1));
        fillEighths(0, 0, 8, 8);
    } else {
        // One bit for each quarter of the cell, in reading order.
        constexpr std::array quarters{4, 8, 1, 13, 9, 7, 11, 2, 6, 14};
        for (int quarter = 0; quarter < 4; ++quarter) {
            const int left = quarter % 2 * 4;
            const int top = quarter / 2 * 4;
            if ((quarters[character - U'▖'] >> quarter & 1) != 0)
                fillEighths(left, top, left + 4, top + 4);
        }
    }
}

} // namespace

bool isBoxCharacter(char32_t character)
{
    if (character < firstBoxLine || character > lastBoxBlock)
        return false;
    return character >= firstBoxBlock || boxArms(character).front() != '-';
}

void drawBoxCharacter(QPainter &painter, const QRect &cell, char32_t character, const QColor &colour)
{
    if (character >= firstBoxBlock)
        drawBoxBlock(painter, cell, character, colour);
    else if (character >= U'╭' && character <= U'╰')
        drawRoundBoxCorner(painter, cell, boxArms(character), colour);
    else
        drawBoxArms(painter, cell, boxArms(character), colour);
}

} // namespace sandpiper
