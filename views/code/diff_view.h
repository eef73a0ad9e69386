#pragma once

#include "views/code/diff_painter.h"

#include <QAbstractScrollArea>

namespace sandpiper {

/// Shows a difference in one column or two. It draws only the rows in view, so a file of any length scrolls alike.
/// Selection is by whole rows.
class DiffView : public QAbstractScrollArea
{
    Q_OBJECT
    Q_PROPERTY(QString text READ text)

public:
    DiffView();

    /// With `keepsPlace`, as for a newer version of the same file, it does not go back to the top.
    void showDocument(std::shared_ptr<const DiffDocument> document, bool keepsPlace = false);
    [[nodiscard]] const DiffDocument &document() const { return *m_document; }

    void setSideBySide(bool isSideBySide);
    void setIgnoresWhitespace(bool ignores);
    void setControls(HunkControls controls);
    void setNotes(std::vector<DiffNote> notes);

    /// Goes to the next hunk or the previous one, and returns whether there was one.
    bool stepToHunk(int direction);

    // These act on the current row, if the controls offer that.
    void toggleHunk();
    void revertHunk();
    void editNote();

    /// Returns a line for each row.
    [[nodiscard]] QString text() const;

Q_SIGNALS:
    void hunkToggled(const std::string &id);
    void revertRequested(const std::string &id);
    void noteRequested(int line, bool isDeleted);

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void contextMenuEvent(QContextMenuEvent *event) override;
    bool viewportEvent(QEvent *event) override;

private:
    void layOut();
    void fitScrollBars();
    void goTo(int row, bool extends = false);
    void activate();
    void copySelection() const;
    [[nodiscard]] DiffPainter rowPainter() const { return {*m_document, m_options, m_controls, font()}; }
    [[nodiscard]] int rowAt(int y) const;
    [[nodiscard]] QRect placeOf(int row) const;
    [[nodiscard]] const Hunk *currentHunk() const;
    [[nodiscard]] int rowCount() const { return static_cast<int>(m_rows.size()); }

    std::shared_ptr<const DiffDocument> m_document = std::make_shared<DiffDocument>();
    DiffOptions m_options;
    HunkControls m_controls;
    std::vector<DiffRow> m_rows;
    std::vector<int> m_tops = {0}; ///< Of each row, and then of what would follow the last.
    int m_widest = 0;
    int m_current = -1;
    int m_anchor = -1;
    bool m_isOnLeft = false; ///< Side by side, the last click was on the earlier version.
};

} // namespace sandpiper
