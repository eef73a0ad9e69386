#pragma once

#include <QDialog>

#include <functional>

class QLineEdit;
class QListWidget;

namespace sandpiper {

/// Finds a command or a session by typing.
class CommandPalette : public QDialog
{
    Q_OBJECT

public:
    struct Entry
    {
        QString title;
        std::function<void()> action;
        QString keys;
    };

    CommandPalette(std::vector<Entry> entries, QWidget *window);

protected:
    void keyPressEvent(QKeyEvent *event) override;

private:
    void showMatches();
    void runCurrent();

    std::vector<Entry> m_entries;
    QLineEdit *m_query;
    QListWidget *m_matches;
};

} // namespace sandpiper
