#pragma once

#include "core/terminal/styled_lines.h"

#include <QPlainTextEdit>

#include <deque>

namespace sandpiper {

/// Shows the latest lines of a stream, in their colours. It follows the end until someone scrolls up or selects; then
/// the text holds completely still, and what arrives waits until they return to the end.
class LogView : public QObject
{
    Q_OBJECT

public:
    static constexpr int maxLines = 10'000;

    explicit LogView(QObject *parent);

    [[nodiscard]] QPlainTextEdit *widget() const { return m_text; }

    void reset();
    void feed(std::string_view bytes);
    void follow();

    /// Selects the next or previous match, going round.
    void find(const QString &text, bool backwards);
    [[nodiscard]] qsizetype count(const QString &text) const;

    [[nodiscard]] bool isEmpty() const { return m_total == 0 && m_reader.pending().empty(); }
    [[nodiscard]] bool isFollowing() const;
    [[nodiscard]] size_t linesWaiting() const { return m_total - m_written; }
    [[nodiscard]] bool hasDroppedLines() const { return m_total >= maxLines; }

Q_SIGNALS:
    void changed();

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    void writeSoon();
    void write();
    void recolour();

    QPlainTextEdit *m_text;
    terminal::StyledLineReader m_reader;
    std::deque<terminal::StyledLine> m_lines;
    size_t m_total = 0;   ///< Lines read so far.
    size_t m_written = 0; ///< How many of those lines the text has, or has skipped.
    bool m_writeDue = false;
    bool m_writing = false;
};

} // namespace sandpiper
