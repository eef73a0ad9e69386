#pragma once

#include <QLineEdit>

namespace sandpiper {

/// The line that a console's command is typed into, with a shell's history and its usual keys.
class ConsoleLine : public QLineEdit
{
    Q_OBJECT

public:
    ConsoleLine();

    /// Empties the line and returns what it held, which goes into the history.
    [[nodiscard]] QString take();

Q_SIGNALS:
    void interrupted();
    void clearRequested();

protected:
    bool event(QEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    void recall(qsizetype place);

    QStringList m_history;
    qsizetype m_place = 0; ///< Past the history's end for the line that is being typed.
    QString m_unfinished;
};

} // namespace sandpiper
