#include "views/code/diff_painter.h"

#include "views/common/words.h"

#include <QPainter>
#include <QTextLayout>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int diffPadding = 12;
constexpr int signWidth = 22;
constexpr int checkBoxSize = 14;

QColor strongWashOf(Tone tone)
{
    QColor colour = Theme::colours().of(tone);
    colour.setAlphaF(0.24F);
    return colour;
}

QList<QTextLayout::FormatRange> formatsOf(const DiffDocument::Line &line, const Language *language, int start,
                                          Tone change)
{
    QList<QTextLayout::FormatRange> formats;
    const auto add = [&](int from, int length) -> QTextCharFormat & {
        const int first = std::max(from - start, 0);
        formats.append({first, std::max(from + length - start - first, 0), {}});
        return formats.back().format;
    };
    // The parts of a very long line are not coloured, since each would have to be scanned from the line's start.
    if (language && line.text.size() <= DiffRow::maxLength) {
        for (const SyntaxSpan &span : SyntaxScanner(*language, line.syntaxState).scan(line.text))
            add(span.start, span.length).setForeground(Theme::colours().of(span.tone));
    }
    for (const TextRange &range : change == Tone::Plain ? std::vector<TextRange>() : line.changedWords)
        add(range.start, range.length).setBackground(strongWashOf(change));
    for (const TextRange &range : line.invisible) {
        if (range.start + range.length <= start || range.start >= start + DiffRow::maxLength)
            continue;
        QTextCharFormat &format = add(range.start, range.length);
        format.setBackground(Theme::colours().warning);
        format.setForeground(Theme::colours().page);
    }
    return formats;
}

/// Draws text at the left of `room`, and takes its width off that.
void drawNext(QPainter &painter, QRect &room, const QString &text, const QFont &font, Tone tone)
{
    const QString fitted = QFontMetrics(font).elidedText(text, Qt::ElideRight, room.width());
    painter.setFont(font);
    painter.setPen(Theme::colours().of(tone));
    painter.drawText(room, Qt::AlignLeft | Qt::AlignVCenter, fitted);
    room.setLeft(room.left() + QFontMetrics(font).horizontalAdvance(fitted) + diffPadding);
}

} // namespace

void paintCheckBox(QPainter &painter, const QRect &place, bool isChecked)
{
    const ThemeColours &colours = Theme::colours();
    QRectF box(0, 0, checkBoxSize - 1, checkBoxSize - 1);
    box.moveCenter(place.center() + QPoint(1, 1));
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(isChecked ? colours.accent : colours.faint);
    painter.setBrush(isChecked ? colours.accent : colours.page);
    painter.drawRoundedRect(box, 3, 3);
    if (isChecked) {
        const std::array tick = {box.topLeft() + QPointF(3, 7), box.topLeft() + QPointF(5.5, 9.5),
                                 box.topLeft() + QPointF(10, 4)};
        painter.setPen(QPen(colours.onAccent, 1.6));
        painter.drawPolyline(tick.data(), tick.size());
    }
    painter.restore();
}

DiffPainter::DiffPainter(const DiffDocument &document, const DiffOptions &options, const HunkControls &controls,
                         const QFont &font)
    : m_document(document)
    , m_options(options)
    , m_controls(controls)
    , m_font(font)
    , m_codeFont(Theme::codeFont())
    , m_numberWidth(widthOf(QString::number(std::max({document.before.size(), document.after.size(), size_t{10}})))
                    + diffPadding)
{}

int DiffPainter::heightOf(const DiffRow &row)
{
    constexpr std::array heights = {32, 20, 22, 28};
    return heights.at(row.kind);
}

int DiffPainter::widthOf(const QString &code) const
{
    return QFontMetrics(m_codeFont).horizontalAdvance(code);
}

int DiffPainter::gutterWidth() const
{
    return (m_options.isSideBySide ? 1 : 2) * m_numberWidth + signWidth;
}

int DiffPainter::codeWidthIn(int width) const
{
    return (m_options.isSideBySide ? width / 2 : width) - gutterWidth();
}

QRect DiffPainter::takeBoxIn(const QRect &heading) const
{
    const int width = diffPadding + checkBoxSize + 6 + QFontMetrics(m_font).horizontalAdvance(tr("Take"));
    return m_controls.offersTaking ? QRect(heading.topLeft(), QSize(width, heading.height())) : QRect();
}

QRect DiffPainter::revertButtonIn(const QRect &heading) const
{
    const int width = QFontMetrics(m_font).horizontalAdvance(tr("Revert in sandbox")) + 20;
    return m_controls.offersReverting
               ? QRect(heading.right() - width - diffPadding, heading.top() + 4, width, heading.height() - 8)
               : QRect();
}

bool DiffPainter::isLeftOut(const DiffRow &row) const
{
    return row.hunk >= 0 && row.kind != DiffRow::Gap && m_controls.leftOut.contains(m_document.hunks[row.hunk].id);
}

QString DiffPainter::remarkOn(const DiffRow &heading) const
{
    QStringList remarks;
    if (!heading.isChanged)
        remarks << tr("Only whitespace changes");
    if (isLeftOut(heading))
        remarks << tr("Left out of the branch");
    return remarks.join(" · ");
}

QString DiffPainter::textOf(const DiffRow &row) const
{
    const auto partOf = [&row](const std::vector<DiffDocument::Line> &lines, int line) {
        return line < 0 ? QString()
                        : lines[line].text.mid(qsizetype{row.part} * DiffRow::maxLength, DiffRow::maxLength);
    };
    if (row.kind == DiffRow::Heading)
        return ("@@ " + shown(m_document.hunks[row.hunk].heading) + ' ' + remarkOn(row)).simplified();
    if (row.kind == DiffRow::Gap)
        return tr("%n unchanged line(s)", nullptr, row.part);
    if (row.kind == DiffRow::Note)
        return tr("Note: %1").arg(m_options.notes[row.part].text);
    if (row.isChanged && row.before >= 0 && row.after >= 0)
        return partOf(m_document.before, row.before) + '\t' + partOf(m_document.after, row.after);
    return row.after < 0 ? partOf(m_document.before, row.before) : partOf(m_document.after, row.after);
}

void DiffPainter::paint(QPainter &painter, const DiffRow &row, const QRect &place, int offset, bool isSelected) const
{
    const ThemeColours &colours = Theme::colours();
    QRect room = place.adjusted(gutterWidth(), 0, -diffPadding, 0);
    if (row.kind == DiffRow::Heading) {
        paintHeading(painter, row, place);
    } else if (row.kind == DiffRow::Gap) {
        painter.fillRect(place, colours.washOf(Tone::Busy));
        drawNext(painter, room, "↕ " + textOf(row), m_font, Tone::Busy);
    } else if (row.kind == DiffRow::Note) {
        painter.fillRect(place, colours.washOf(Tone::Warning));
        drawNext(painter, room, textOf(row), m_font, Tone::Plain);
    } else if (m_options.isSideBySide) {
        const QRect left(place.topLeft(), QSize(place.width() / 2, place.height()));
        paintLine(painter, {row.kind, row.hunk, row.before, -1, row.isChanged, row.part}, left, offset);
        paintLine(painter, {row.kind, row.hunk, -1, row.after, row.isChanged, row.part},
                  place.adjusted(left.width(), 0, 0, 0), offset);
        painter.fillRect(left.right(), left.top(), 1, left.height(), colours.border);
    } else {
        paintLine(painter, row, place, offset);
    }
    if (isSelected) {
        QColor tint = colours.accent;
        tint.setAlphaF(0.1F);
        painter.fillRect(place, tint);
        painter.fillRect(place.left(), place.top(), 3, place.height(), colours.accent);
    }
}

void DiffPainter::paintHeading(QPainter &painter, const DiffRow &row, const QRect &place) const
{
    const ThemeColours &colours = Theme::colours();
    painter.fillRect(place, colours.border);
    painter.fillRect(place.adjusted(0, 1, 0, -1), colours.panel);
    QRect room = place.adjusted(diffPadding, 0, -diffPadding, 0);
    if (const QRect button = revertButtonIn(place); !button.isNull()) {
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(colours.border);
        painter.setBrush(colours.page);
        painter.drawRoundedRect(QRectF(button).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
        painter.setFont(m_font);
        painter.setPen(colours.text);
        painter.drawText(button, Qt::AlignCenter, tr("Revert in sandbox"));
        painter.restore();
        room.setRight(button.left() - diffPadding);
    }
    if (m_controls.offersTaking) {
        paintCheckBox(painter, QRect(room.topLeft(), QSize(checkBoxSize, room.height())), !isLeftOut(row));
        room.setLeft(room.left() + checkBoxSize + 6);
        drawNext(painter, room, tr("Take"), m_font, Tone::Plain);
    }
    const QString remark = remarkOn(row);
    const int remarkWidth = QFontMetrics(m_font).horizontalAdvance(remark) + diffPadding + 2;
    room.setRight(room.right() - remarkWidth);
    drawNext(painter, room, "@@ " + shown(m_document.hunks[row.hunk].heading), m_codeFont, Tone::Muted);
    room.setRight(room.right() + remarkWidth);
    drawNext(painter, room, remark, m_font, isLeftOut(row) ? Tone::Warning : Tone::Muted);
}

void DiffPainter::paintLine(QPainter &painter, const DiffRow &row, const QRect &place, int offset) const
{
    const ThemeColours &colours = Theme::colours();
    if (row.before < 0 && row.after < 0) {
        painter.fillRect(place, colours.panel);
        return;
    }
    const Tone tone = !row.isChanged ? Tone::Plain : row.after < 0 ? Tone::Bad : Tone::Good;
    painter.save();
    painter.setOpacity(isLeftOut(row) ? 0.45 : 1);
    if (row.isChanged)
        painter.fillRect(place, colours.washOf(tone));
    painter.setFont(m_codeFont);
    painter.setPen(colours.muted);
    QRect cell(place.topLeft(), QSize(m_numberWidth, place.height()));
    for (const int line :
         m_options.isSideBySide ? std::vector{std::max(row.before, row.after)} : std::vector{row.before, row.after}) {
        if (line >= 0 && row.part == 0)
            painter.drawText(cell, Qt::AlignRight | Qt::AlignVCenter, QString::number(line + 1));
        cell.translate(m_numberWidth, 0);
    }
    cell.setWidth(signWidth);
    painter.setPen(colours.of(tone));
    if (row.isChanged)
        painter.drawText(cell, Qt::AlignCenter, row.after < 0 ? "-" : "+");
    paintCode(painter, row, place.adjusted(gutterWidth(), 0, 0, 0), offset);
    painter.restore();
}

void DiffPainter::paintCode(QPainter &painter, const DiffRow &row, const QRect &place, int offset) const
{
    const DiffDocument::Line &line = row.after < 0 ? m_document.before[row.before] : m_document.after[row.after];
    const int start = row.part * DiffRow::maxLength;
    const Tone tone = !row.isChanged ? Tone::Plain : row.after < 0 ? Tone::Bad : Tone::Good;
    QTextLayout layout(line.text.mid(start, DiffRow::maxLength), m_codeFont);
    QTextOption option;
    option.setTextDirection(Qt::LeftToRight);
    option.setWrapMode(QTextOption::NoWrap);
    layout.setTextOption(option);
    layout.setFormats(formatsOf(line, m_document.language, start, tone));
    layout.beginLayout();
    const QTextLine text = layout.createLine();
    layout.endLayout();
    painter.setClipRect(place);
    painter.setPen(Theme::colours().text);
    layout.draw(&painter, QPointF(place.left() - offset, place.top() + (place.height() - text.height()) / 2));

    // A remark stays in view however long its line is.
    const bool isSecret = row.isChanged && line.holdsSecret && row.part == 0;
    const bool isUnended = row.isChanged && line.lacksLineFeed && start + DiffRow::maxLength >= line.text.size();
    if (!isSecret && !isUnended)
        return;
    const QString remark = isSecret ? tr("▲ Looks like a secret") : tr("No line feed at the end");
    const int width = QFontMetrics(m_font).horizontalAdvance(remark) + diffPadding + 2;
    const int end = place.left() - offset + static_cast<int>(text.naturalTextWidth()) + diffPadding;
    QRect room = place;
    room.setLeft(isSecret ? std::clamp(end, place.left(), std::max(place.left(), place.right() - width)) : end);
    room.setWidth(width);
    painter.setOpacity(isSecret ? 1 : painter.opacity());
    if (isSecret)
        painter.fillRect(room.adjusted(-6, 0, -6, 0), Theme::colours().washOf(Tone::Warning));
    drawNext(painter, room, remark, m_font, isSecret ? Tone::Warning : Tone::Muted);
}

} // namespace sandpiper
