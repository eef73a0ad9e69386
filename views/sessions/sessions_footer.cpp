#include "views/sessions/sessions_footer.h"

#include "core/base/text.h"
#include "views/common/words.h"

#include <QMenu>
#include <QToolButton>

namespace sandpiper {

SessionsFooter::SessionsFooter(SessionsTable &table, SessionActions &actions)
    : m_table(table)
    , m_actions(actions)
    , m_tally(new ElidedLabel("muted"))
    , m_findClosed(makeButton("openById", tr("Find closed…")))
    , m_review(makeButton("reviewSelected", tr("Review"), "primary"))
    , m_terminal(makeButton("openTerminal", tr("Terminal")))
    , m_columnsButton(makeButton("columns", tr("Columns")))
{
    m_tally->setObjectName("tally");
    connect(m_findClosed, &QPushButton::clicked, this, &SessionsFooter::findClosedRequested);
    m_terminal->setIcon(Theme::icon("command"));
    connect(m_review, &QPushButton::clicked, this, &SessionsFooter::reviewRequested);
    connect(m_terminal, &QPushButton::clicked, this, &SessionsFooter::terminalRequested);
    connect(m_columnsButton, &QPushButton::clicked, this, [this] {
        QMenu *menu = makeMenu(this);
        m_table.columns().fillMenu(*menu);
        popUpAbove(menu, m_columnsButton);
    });
    QToolButton *more = makeIconButton("more", tr("Group, copy and export"));
    more->setObjectName("tableTools");
    connect(more, &QToolButton::clicked, this, [this, more] {
        QMenu *menu = makeMenu(this);
        m_table.fillMenu(*menu);
        popUpAbove(menu, more);
    });

    QBoxLayout *row = makeRow({Grow{m_tally}, m_review, m_terminal}, {pageMargin, 8, pageMargin, 8});
    for (const Ability action : lifecycleActions) {
        QPushButton *button = m_actionButtons[action] =
            makeButton(shown(lowercase(actionName(action, {}))), {}, destroysSession(action) ? "destructive" : "");

        connect(button, &QPushButton::clicked, this, [this, action] { m_actions.perform(action, m_table.selected()); });
        row->addWidget(button);
    }
    row->addWidget(m_findClosed);
    row->addWidget(m_columnsButton);
    row->addWidget(more);
    setLayout(makeColumn({makeRule(), row}));
    // With every button in it, the row would make a narrow window wider as it opens.
    for (QPushButton *button : findChildren<QPushButton *>())
        button->setHidden(button != m_columnsButton);
}

void SessionsFooter::refresh(size_t filteredOut, size_t otherContainers)
{
    const std::vector<const SessionRow *> selected = m_table.selectedRows();
    showActions(selected);

    const size_t fitting = m_table.sessions().sessionCount();
    QStringList tally = {tr("%n session(s)", nullptr, fitting)};
    if (!selected.empty())
        tally.front() = tr("%1 of %2 selected").arg(selected.size()).arg(fitting);
    if (filteredOut > 0)
        tally << tr("%1 hidden by the filter").arg(filteredOut);
    if (otherContainers > 0)
        tally << tr("%n other(s) under “All containers”", nullptr, otherContainers);
    m_tally->setLine(tally.join(" · "));
}

void SessionsFooter::offerToFindClosed(bool isOffered)
{
    m_findClosed->setVisible(isOffered);
}

void SessionsFooter::showActions(const std::vector<const SessionRow *> &selected)
{
    const std::vector<SessionKey> keys = SessionActions::oneOfEachKind(selected);
    // In a narrow window these give way. The row's menu and its keys still have them.
    const bool hasRoom = window()->width() >= 1200;
    setOffered(m_review, hasRoom && selected.size() == 1);
    setOffered(m_terminal, hasRoom && selected.size() == 1 && selected.front()->info.isAbleTo(Ability::Commands));
    for (const auto &[action, button] : m_actionButtons) {
        button->setIcon(hasRoom && !keys.empty() ? iconOf(action) : QIcon());
        setOffered(button, m_actions.isOffered(action, keys));
        button->setText(m_actions.title(action, keys));
        setAvailable(button, m_actions.whyNot(action, keys));
    }
}

} // namespace sandpiper
