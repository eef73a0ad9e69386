#pragma once

#include "views/code/diff_rows.h"

#include <QCoreApplication>
#include <QFont>
#include <QRect>

#include <set>

class QPainter;

namespace sandpiper {

/// What a reviewer can do with the hunks, and has done.
struct HunkControls
{
    bool offersTaking = false;
    bool offersReverting = false;
    bool offersNotes = false;
    std::set<std::string> leftOut; ///< By id.

    bool operator==(const HunkControls &) const = default;
};

/// Draws the rows of a difference, and knows where the parts of each are.
class DiffPainter
{
    Q_DECLARE_TR_FUNCTIONS(sandpiper::DiffPainter)

public:
    DiffPainter(const DiffDocument &document, const DiffOptions &options, const HunkControls &controls,
                const QFont &font);

    [[nodiscard]] static int heightOf(const DiffRow &row);

    /// `offset` is how far the code is scrolled sideways.
    void paint(QPainter &painter, const DiffRow &row, const QRect &place, int offset, bool isSelected) const;

    /// These return a null rectangle where a heading has no such control.
    [[nodiscard]] QRect takeBoxIn(const QRect &heading) const;
    [[nodiscard]] QRect revertButtonIn(const QRect &heading) const;

    /// Returns the room that a row of this width has for each version's code.
    [[nodiscard]] int codeWidthIn(int width) const;
    [[nodiscard]] int widthOf(const QString &code) const;

    /// Returns what a row says, as a screen reader or the clipboard needs it.
    [[nodiscard]] QString textOf(const DiffRow &row) const;

private:
    void paintHeading(QPainter &painter, const DiffRow &row, const QRect &place) const;
    void paintLine(QPainter &painter, const DiffRow &row, const QRect &place, int offset) const;
    void paintCode(QPainter &painter, const DiffRow &row, const QRect &place, int offset) const;
    [[nodiscard]] bool isLeftOut(const DiffRow &row) const;
    [[nodiscard]] QString remarkOn(const DiffRow &heading) const;
    [[nodiscard]] int gutterWidth() const;

    const DiffDocument &m_document;
    const DiffOptions &m_options;
    const HunkControls &m_controls;
    QFont m_font;
    QFont m_codeFont;
    int m_numberWidth;
};

/// Draws a check box in the theme's style, in the middle of `place`.
void paintCheckBox(QPainter &painter, const QRect &place, bool isChecked);

} // namespace sandpiper
