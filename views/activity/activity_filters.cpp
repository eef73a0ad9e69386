#include "views/activity/activity_filters.h"

#include "views/activity/event_cells.h"
#include "views/common/widgets/widgets.h"

#include <QComboBox>

namespace sandpiper {

ActivityFilters::ActivityFilters()
    : m_search(makeField("activitySearch", tr("Search activity")))
    , m_failures(makeButton("onlyFailures", tr("Failures")))
    , m_changes(makeButton("onlyChanges", tr("Changed files")))
    , m_network(makeButton("onlyNetwork", tr("Network")))
    , m_time(makeChoice("period", tr("How far back to look")))
    , m_actor(makeChoice("actor", tr("Whose activity to show")))
    , m_source(makeChoice("source", tr("How the activity is known")))
    , m_tenant(makeChoice("tenant", tr("Whose sessions to show")))
{
    m_time->addItem(tr("Any time"));
    for (const auto &[title, minutes] : {std::pair(tr("Last 5 minutes"), 5),
                                         {tr("Last hour"), 60},
                                         {tr("Last 12 hours"), 720},
                                         {tr("Last day"), 1440},
                                         {tr("Last week"), 10'080}})
        m_time->addItem(title, minutes);
    m_actor->addItem(tr("Anyone"));
    m_actor->addItem(tr("Agents"), static_cast<int>(Actor::Agent));
    m_actor->addItem(tr("Operator"), static_cast<int>(Actor::Operator));
    m_actor->addItem(tr("Hosts"), static_cast<int>(Actor::Host));
    m_source->addItem(tr("Any source"));
    for (const ActivitySource source : activitySources)
        m_source->addItem(sourceCell(source).text, static_cast<int>(source));
    m_tenant->addItem(tr("Any tenant"));
    m_tenant->setMaximumWidth(140);
    m_search->setClearButtonEnabled(true);
    m_search->setMinimumWidth(90);

    m_lines = makeRow({makeRow({Grow{m_search}, m_failures, m_changes, m_network}, {}, 6),
                       makeRow({m_time, m_actor, m_source, m_tenant}, {}, 6)},
                      {}, 6);
    m_lines->setStretch(0, 1);
    m_lines->setSizeConstraint(QLayout::SetNoConstraint);
    setLayout(m_lines);
    setFocusProxy(m_search);
    setScope(false, {});

    connect(m_search, &QLineEdit::textChanged, this, &ActivityFilters::changed);
    for (QPushButton *toggle : {m_failures, m_changes, m_network}) {
        toggle->setCheckable(true);
        connect(toggle, &QPushButton::toggled, this, &ActivityFilters::changed);
    }
    for (const QComboBox *choice : {m_time, m_actor, m_source, m_tenant})
        connect(choice, &QComboBox::currentIndexChanged, this, &ActivityFilters::changed);
}

ActivityQuery ActivityFilters::query() const
{
    ActivityQuery query{.text = m_search->text().toStdString(),
                        .tenant = m_tenant->currentData().toByteArray().toStdString(),
                        .onlyFailed = m_failures->isChecked(),
                        .onlyWithChanges = m_changes->isChecked()};
    if (m_network->isChecked())
        query.kind = ActivityKind::Connection;
    if (const QVariant minutes = m_time->currentData(); minutes.isValid())
        query.since = now() - std::chrono::minutes(minutes.toInt());
    if (const QVariant actor = m_actor->currentData(); actor.isValid())
        query.actor = static_cast<Actor>(actor.toInt());
    if (const QVariant source = m_source->currentData(); source.isValid())
        query.source = static_cast<ActivitySource>(source.toInt());
    return query;
}

bool ActivityFilters::isNarrowed() const
{
    const ActivityQuery wanted = query();
    return !(wanted.text + wanted.tenant).empty() || wanted.onlyFailed || wanted.onlyWithChanges || wanted.kind
           || wanted.since || wanted.actor || wanted.source;
}

void ActivityFilters::clear()
{
    m_search->clear();
    for (QPushButton *toggle : {m_failures, m_changes, m_network})
        toggle->setChecked(false);
    for (QComboBox *choice : {m_time, m_actor, m_source, m_tenant})
        choice->setCurrentIndex(0);
}

void ActivityFilters::setScope(bool isOneSession, const std::vector<std::string> &tenants)
{
    m_search->setToolTip(isOneSession ? tr("Search commands, files and output")
                                      : tr("Search commands, sessions and hosts"));
    showPlaceholder();
    for (const std::string &tenant : tenants) {
        if (const QByteArray name = QByteArray::fromStdString(tenant); m_tenant->findData(name) < 0)
            m_tenant->addItem(shown(tenant), name);
    }
    m_tenant->setVisible(!isOneSession && m_tenant->count() > 1);
}

QSize ActivityFilters::minimumSizeHint() const
{
    return {m_lines->itemAt(0)->minimumSize().width(), m_lines->minimumSize().height()};
}

void ActivityFilters::resizeEvent(QResizeEvent *)
{
    // The lists move to a second line before any text is cut.
    const int needed =
        m_lines->itemAt(0)->minimumSize().width() + m_lines->spacing() + m_lines->itemAt(1)->sizeHint().width();
    m_lines->setDirection(needed > width() ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
    showPlaceholder();
}

void ActivityFilters::showPlaceholder()
{
    const bool fits = fontMetrics().horizontalAdvance(m_search->toolTip()) + 40 < m_search->width();
    m_search->setPlaceholderText(fits ? m_search->toolTip() : tr("Search"));
}

} // namespace sandpiper
