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
    CodeView(const QString &name, const QString &description);

    void allowEditing();

    /// Shows text, highlighted for the language that `fileName` suggests. Lines are not numbered if `firstLine` is
    /// zero.
    void showCode(const QString &text, const std::string &fileName, std::uint64_t firstLine = 1);

    [[nodiscard]] std::uint64_t firstLine() const { return m_firstLine; }

    /// Selects the line with this number, or the nearest.
    void goToLine(std::uint64_t line);

    /// Returns the text exactly as it was typed. toPlainText() would turn no-break spaces into spaces.
    [[nodiscard]] QString exactText() const;

protected:
    void resizeEvent(QResizeEvent *event) override;
    void changeEvent(QEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    [[nodiscard]] QString numberOf(int line) const;
    void fitGutter();
    void paintGutter();

    QWidget *m_gutter;
    Highlighter *m_highlighter;
    std::uint64_t m_firstLine = 0;
};

} // namespace sandpiper
