#pragma once

#include "core/terminal/search.h"
#include "views/common/widgets/find_bar.h"

#include <QPointer>
#include <QTimer>

namespace sandpiper {

class TerminalView;

/// A bar that finds text in a terminal, from the newest backwards, and keeps up as more arrives.
class TerminalSearch : public FindBar
{
    Q_OBJECT

public:
    TerminalSearch();

    /// Sets the terminal to search from now on.
    void follow(TerminalView *view);
    void open();

protected:
    void showEvent(QShowEvent *event) override;

private:
    void startOver() override;
    void step(int by) override;
    void dismiss() override;

    void search();
    void showMatches();

    QPointer<TerminalView> m_view;
    QMetaObject::Connection m_following;
    std::vector<terminal::TextRange> m_matches;
    std::optional<terminal::TextPoint> m_chosen;
    QTimer m_searchSoon;
};

} // namespace sandpiper
