#include "views/sessions/sessions_footer.h"

#include "core/base/text.h"

#include <QMenu>
#include <QToolButton>

namespace sandpiper {

SessionsFooter::SessionsFooter(SessionsTable &table, SessionActions &actions)
    : m_table(table)
    , m_actions(actions)
    , m_tally(new ElidedLabel("muted"))
    , m_findClosed(makeButton("openById", tr("Find closed…")))
{
    m_tally->setObjectName("tally");
    connect(m_findClosed, &QPushButton::clicked, this, &SessionsFooter::findClosedRequested);
    QPushButton *columns = makeButton("columns", tr("Columns"));
    connect(columns, &QPushButton::clicked, this, [this, columns] {
        QMenu *menu = makeMenu(this);
        m_table.columns().fillMenu(*menu);
        popUpAbove(menu, columns);
    });
    QToolButton *more = makeIconButton("more", tr("Group, copy and export"));
    more->setObjectName("tableTools");
    connect(more, &QToolButton::clicked, this, [this, more] {
        QMenu *menu = makeMenu(this);
        m_table.fillMenu(*menu);
        popUpAbove(menu, more);
    });

    QBoxLayout *row = makeRow({Grow{m_tally}}, {pageMargin, 8, pageMargin, 8});
    for (const Ability action : lifecycleActions) {
        QPushButton *button = m_actionButtons[action] = makeButton(shown(lowercase(actionName(action, {}))), {});
        connect(button, &QPushButton::clicked, this, [this, action] { m_actions.perform(action, m_table.selected()); });
        row->addWidget(button);
    }
    row->addWidget(m_findClosed);
    row->addWidget(columns);
    row->addWidget(more);
    setLayout(makeColumn({makeRule(), row}));
}

void SessionsFooter::refresh(size_t inScope, size_t otherContainers)
{
    const std::vector<const SessionRow *> selected = m_table.selectedRows();
    showActions(selected);

    const size_t fitting = m_table.sessions().sessionCount();
    QStringList tally = {tr("%n session(s)", nullptr, fitting)};
    if (!selected.empty())
        tally.front() = tr("%1 of %2 selected").arg(selected.size()).arg(fitting);
    if (inScope > fitting)
        tally << tr("%1 hidden by the filter").arg(inScope - fitting);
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
    for (const auto &[action, button] : m_actionButtons) {
        setOffered(button, m_actions.isOffered(action, keys));
        button->setText(m_actions.title(action, keys));
        setAvailable(button, m_actions.whyNot(action, keys));
    }
}

} // namespace sandpiper
