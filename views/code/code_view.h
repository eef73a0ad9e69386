#pragma once

#include "views/common/theme.h"

#include <QPlainTextEdit>

namespace sandpiper {

class Highlighter;

/// Shows lines of code beside their numbers. It is read-only unless told otherwise.
class CodeView : public QPlainTextEdit
{
    Q_OBJECT

public:
    /// What is drawn beside and behind a line. It is not part of the text, so it is not copied.
    struct Margin
    {
        QString label;
        Tone tone = Tone::Plain;
    };

    CodeView(const QString &name, const QString &description);

    void allowEditing();

    /// Shows text, highlighted for the language that `fileName` suggests. Lines are not numbered if `firstLine` is
    /// zero.
    void showCode(const QString &text, const std::string &fileName, std::uint64_t firstLine = 1);

    /// Shows text with one margin for each line. All the margins' labels must have the same length.
    void showLines(const QString &text, std::vector<Margin> margins);

    [[nodiscard]] std::uint64_t firstLine() const { return m_firstLine; }

    /// Selects the line with this number, or the nearest.
    void goToLine(std::uint64_t line);

    /// Returns the text exactly as it was typed. toPlainText() would turn no-break spaces into spaces.
    [[nodiscard]] QString exactText() const;

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void changeEvent(QEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    [[nodiscard]] Margin marginOf(int line) const;
    void forEachLineInView(const std::function<void(const Margin &, const QRect &)> &visit) const;
    void fitGutter();
    void paintGutter();

    QWidget *m_gutter;
    Highlighter *m_highlighter;
    std::uint64_t m_firstLine = 0;
    std::vector<Margin> m_margins;
};

} // namespace sandpiper
