#pragma once

#include <QWidget>

#include <optional>

class QLabel;
class QLineEdit;

namespace sandpiper {

/// The strip in which text to find is typed, for anything that can be searched. Hidden until opened.
class FindBar : public QWidget
{
    Q_OBJECT

protected:
    enum class Direction { Up = -1, Down = 1 };

    /// Enter searches in the `usual` direction, and Shift+Enter in the other.
    FindBar(const QString &name, Direction usual);

    /// Opens the bar, filled in with `selected` if that is part of one line.
    void openWith(const QString &selected);

    /// Returns the text to find, which is empty while the bar is hidden.
    [[nodiscard]] QString wanted() const;

    void showCount(std::optional<size_t> chosen, size_t count, bool isTruncated);

    virtual void startOver() = 0;
    virtual void step(int by) = 0;
    virtual void dismiss() = 0;

private:
    QLineEdit *m_text;
    QLabel *m_count;
};

} // namespace sandpiper
