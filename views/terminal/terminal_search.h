#pragma once

#include "core/terminal/search.h"

#include <QPointer>
#include <QTimer>
#include <QWidget>

class QLabel;
class QLineEdit;

namespace sandpiper {

class TerminalView;

/// A bar that finds text in a terminal, from the newest backwards, and keeps up as more arrives. Hidden until opened.
class TerminalSearch : public QWidget
{
    Q_OBJECT

public:
    TerminalSearch();

    /// The terminal to search from now on.
    void follow(TerminalView *view);
    void open();

protected:
    void showEvent(QShowEvent *event) override;

private:
    void dismiss();
    void search();
    void step(int by);
    void showMatches();

    QLineEdit *m_text;
    QLabel *m_count;
    QPointer<TerminalView> m_view;
    QMetaObject::Connection m_following;
    std::vector<terminal::TextRange> m_matches;
    std::optional<terminal::TextPoint> m_chosen;
    QTimer m_searchSoon;
};

} // namespace sandpiper
