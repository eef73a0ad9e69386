#include "views/terminal/console_line.h"

#include "views/common/theme.h"

#include <QKeyEvent>

namespace sandpiper {

ConsoleLine::ConsoleLine()
{
    setObjectName("commandLine");
    setAccessibleName(tr("Command"));
    setFont(Theme::codeFont());
    // Past what Linux takes in one argument, so that a long paste is refused rather than cut and run.
    setMaxLength(256 * 1024);
}

QString ConsoleLine::take()
{
    constexpr qsizetype maxRemembered = 500;
    QString line = text();
    if (!line.trimmed().isEmpty() && !m_history.endsWith(line))
        m_history << line;
    if (m_history.size() > maxRemembered)
        m_history.removeFirst();
    m_place = m_history.size();
    clear();
    return line;
}

bool ConsoleLine::event(QEvent *event)
{
    // The window would close the session's page on Ctrl+W.
    if (event->type() == QEvent::ShortcutOverride
        && static_cast<QKeyEvent *>(event)->keyCombination() == (Qt::CTRL | Qt::Key_W)) {
        event->accept();
        return true;
    }
    return QLineEdit::event(event);
}

void ConsoleLine::keyPressEvent(QKeyEvent *event)
{
    const QKeyCombination keys = event->keyCombination();
    if (event->key() == Qt::Key_Up) {
        recall(m_place - 1);
    } else if (event->key() == Qt::Key_Down) {
        recall(m_place + 1);
    } else if (keys == (Qt::CTRL | Qt::Key_C) && !hasSelectedText()) {
        Q_EMIT interrupted();
    } else if (keys == (Qt::CTRL | Qt::Key_L)) {
        Q_EMIT clearRequested();
    } else if (keys == (Qt::CTRL | Qt::Key_W)) {
        cursorWordBackward(true);
        insert({});
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

void ConsoleLine::recall(qsizetype place)
{
    if (place < 0 || place > m_history.size())
        return;
    if (m_place == m_history.size())
        m_unfinished = text();
    m_place = place;
    setText(m_history.value(place, m_unfinished));
}

} // namespace sandpiper
