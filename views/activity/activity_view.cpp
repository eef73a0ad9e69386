#include "views/activity/activity_view.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/review/session_export.h"
#include "core/workspace/transfer.h"
#include "views/assurance/network_dialog.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QMenu>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QTableView>

namespace sandpiper {
namespace {

constexpr int eventsPerPage = 500;

enum ActivityColumn { WhenColumn, WhereColumn, ByColumn, WhatColumn, ResultColumn, TookColumn };

Cell actorCell(const ActivityEvent &event)
{
    if (event.kind == ActivityKind::Gap)
        return {"▲ " + ActivityView::tr("Gap"), {}, Tone::Warning};
    if (event.actor == Actor::Agent)
        return {ActivityView::tr("Agent"), ActivityView::tr("Run by something other than your Sandpiper")};
    if (event.actor == Actor::Operator)
        return {ActivityView::tr("Operator"), ActivityView::tr("Done through your Sandpiper"), Tone::Asleep};
    return {ActivityView::tr("Host"), {}, Tone::Muted};
}

Cell outcomeCell(const ActivityEvent &event)
{
    const Tone usual = event.phase == Phase::Running ? Tone::Good : Tone::Muted;
    // A whole sentence has its place below the table.
    const QString outcome = shown(event.outcome());
    const bool isRefusal = event.wasRefused();
    const QString inAWord = isRefusal ? ActivityView::tr("refused") : ActivityView::tr("failed");
    return {isRefusal || outcome.endsWith('.') ? inAWord : outcome, outcome,
            event.hasFailed() && event.kind != ActivityKind::Lifecycle ? Tone::Bad : usual};
}

std::vector<ListModel<ActivityEvent>::Column> activityColumns()
{
    using Event = const ActivityEvent &;
    return {
        {ActivityView::tr("Time"),
         [](Event e) { return Cell{shortTime(e.at), shown(formatLocal(e.at)), Tone::Muted}; }},
        {ActivityView::tr("Session"),
         [](Event e) { return Cell{shown(e.sessionId.empty() ? e.host : e.host + '/' + e.sessionName)}; }},
        {ActivityView::tr("By"), actorCell},
        {ActivityView::tr("What"),
         [](Event e) {
             const bool isCommand = e.kind == ActivityKind::Command && !e.summary.empty();
             return Cell{shown(e.description()), {}, e.actor == Actor::Host ? Tone::Muted : Tone::Plain, isCommand};
         }},
        {ActivityView::tr("Result"), outcomeCell},
        {ActivityView::tr("Took"),
         [](Event e) {
             return e.duration ? Cell{shown(formatElapsed(*e.duration)), QString("%1 ms").arg(e.duration->count()),
                                      Tone::Muted}
                               : Cell();
         },
         Qt::AlignRight},
    };
}

} // namespace

ActivityView::ActivityView(LiveFleet &live, std::optional<SessionKey> session)
    : m_live(live)
    , m_session(std::move(session))
    , m_limit(eventsPerPage)
    , m_search(makeField("activitySearch", tr("Search activity"), tr("Search commands, sessions and hosts")))
    , m_actor(makeChoice("actor", tr("Whose activity to show")))
    , m_forget(makeButton("forget", tr("Forget session…")))
    , m_coverage(new Banner("coverage"))
    , m_report(new Banner("activityReport"))
    , m_model(new ListModel<ActivityEvent>(
          activityColumns(), [](const ActivityEvent &event) { return std::to_string(event.id); }, this))
    , m_table(makeTable("activity", tr("Activity")))
    , m_pane(new StatePane("activityPane", m_table))
    , m_more(new Banner("moreActivity"))
    , m_details(makeTextPane("activityDetails", tr("The selected event in full")))
    , m_changeNetwork(makeButton("changePlace", tr("&Allow or deny…")))
    , m_searching(live.workers())
    , m_forgetting(live.workers())
    , m_exporting(live.workers())
{
    m_actor->addItem(tr("Everything"));
    m_actor->addItem(tr("Agents' commands"), static_cast<int>(Actor::Agent));
    m_actor->addItem(tr("Operator's actions"), static_cast<int>(Actor::Operator));
    m_actor->addItem(tr("Lifecycle and gaps"), static_cast<int>(Actor::Host));
    m_search->setClearButtonEnabled(true);
    m_search->setMaximumWidth(340);
    m_details->setFixedHeight(96);

    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setContextMenuPolicy(Qt::CustomContextMenu);
    constexpr std::array widths = {110, 0, 80, 0, 84, 68};
    for (int column = 0; column < std::ssize(widths); ++column)
        m_table->setColumnWidth(column, widths.at(column));
    m_table->horizontalHeader()->setSectionResizeMode(WhatColumn, QHeaderView::Stretch);
    m_table->setColumnHidden(WhereColumn, m_session.has_value());

    QPushButton *save = makeButton("saveActivity", tr("Save as…"));
    connect(save, &QPushButton::clicked, this, [this, save] {
        QMenu *menu = makeMenu(this);
        menu->addAction(tr("CSV, for a spreadsheet…"), this, [this] { askWhereToExport(ActivityFormat::Csv); });
        menu->addAction(tr("JSON Lines…"), this, [this] { askWhereToExport(ActivityFormat::JsonLines); });
        popUpBelow(menu, save);
    });
    QBoxLayout *tools =
        m_session ? makeToolbar({m_search, m_actor, Stretch(), save, m_forget})
                  : makeToolbar({makeLabel(tr("Activity"), "title"), Stretch(), m_search, m_actor, save, m_forget});
    tools->setStretchFactor(m_search, 100);
    QBoxLayout *details = makeRow({Grow{m_details}, m_changeNetwork}, {0, 0, pageMargin, 0});
    setLayout(makeColumn({tools, m_coverage, m_report, Grow{m_pane}, m_more, makeRule(), details}));
    setFocusProxy(m_pane);
    showDetails();

    connect(m_search, &QLineEdit::textChanged, this, &ActivityView::search);
    connect(m_actor, &QComboBox::currentIndexChanged, this, &ActivityView::search);
    connect(m_table, &QWidget::customContextMenuRequested, this, &ActivityView::showMenu);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &ActivityView::showDetails);
    connect(m_table, &QTableView::activated, this, [this] {
        if (const ActivityEvent *event = current(); event && m_live.row({event->host, event->sessionId}))
            Q_EMIT openRequested({event->host, event->sessionId});
    });
    connect(m_changeNetwork, &QPushButton::clicked, this, [this] {
        if (const ActivityEvent *event = current())
            openNetwork(*event);
    });
    connect(m_forget, &QPushButton::clicked, this, [this] {
        if (m_session)
            askToForget(*m_session, tr("this session"));
        else if (const ActivityEvent *event = current())
            askToForget({event->host, event->sessionId}, shown(event->sessionName));
    });
    connect(&live, &LiveFleet::journalUpdated, this, &ActivityView::followJournal);
    connect(&live, &LiveFleet::hostsUpdated, this, &ActivityView::showCoverage);
    addShortcut(this, QKeySequence::Find, [this] { m_search->setFocus(Qt::ShortcutFocusReason); });
}

void ActivityView::showEvent(QShowEvent *)
{
    showCoverage();
    search();
}

void ActivityView::resizeEvent(QResizeEvent *)
{
    m_table->setColumnWidth(WhereColumn, std::min(width() / 5, 320));
}

ActivityQuery ActivityView::query() const
{
    ActivityQuery query{.text = m_search->text().toStdString(), .limit = m_limit};
    if (m_session) {
        query.host = m_session->host;
        query.session = m_session->id;
    }
    if (const QVariant actor = m_actor->currentData(); actor.isValid())
        query.actor = static_cast<Actor>(actor.toInt());
    return query;
}

/// Exports everything that matches the filter, not only what has been shown.
void ActivityView::askWhereToExport(ActivityFormat format)
{
    const QString name = format == ActivityFormat::Csv ? "activity.csv" : "activity.jsonl";
    askWhereToSave(this, tr("Save the activity"), name, [this, format](const std::string &file) {
        const auto write = [&journal = m_live.fleet().journal(), wanted = query(), format, file](const Call &) {
            return saveFile(file, Overwrite::Yes,
                            [&](const ByteSink &sink) { return exportActivity(journal, wanted, format, sink); });
        };
        m_exporting.start({}, write, [this, file](const Result<void> &saved) { m_report->showSaved(file, saved); });
    });
}

void ActivityView::search()
{
    m_outdated = false;
    m_searching.start(
        {}, [&journal = m_live.fleet().journal(), wanted = query()](const Call &) { return journal.search(wanted); },
        [this](Result<std::vector<ActivityEvent>> found) { showEvents(std::move(found)); });
}

/// A search under way is left to finish: restarting it for every event of a busy fleet would never show anything.
void ActivityView::followJournal()
{
    m_outdated = true;
    if (isVisible() && !m_searching.isRunning())
        search();
}

void ActivityView::showEvents(Result<std::vector<ActivityEvent>> found)
{
    if (!found) {
        m_pane->showError(found.error(), {tr("Try again"), [this] { search(); }});
        return;
    }

    // At the top the list shows what is new; anywhere else it holds still for whoever is reading.
    QScrollBar *bar = m_table->verticalScrollBar();
    const QPersistentModelIndex top = bar->value() > 0 ? m_model->index(bar->value(), 0) : QModelIndex();
    m_model->update(std::move(*found));
    if (top.isValid()) {
        bar->setMaximum(std::max(bar->maximum(), top.row()));
        bar->setValue(top.row());
    }

    const auto showMore = [this] {
        m_limit += eventsPerPage;
        search();
    };
    m_more->showMessage(m_model->rowCount() == m_limit ? tr("These are the latest %1 events.").arg(m_limit) : QString(),
                        Tone::Plain, {tr("Show more"), showMore});
    if (m_model->rowCount() > 0)
        m_pane->showContents();
    else if (!m_search->text().isEmpty() || m_actor->currentIndex() > 0)
        m_pane->showMessage(tr("No matching activity"));
    else
        m_pane->showMessage(tr("No activity yet"), tr("Commands and changes of state appear here as they happen."));
    showDetails();
    if (m_outdated)
        followJournal();
}

void ActivityView::showCoverage()
{
    QStringList unwatched;
    for (const HostStatus &host : m_live.hosts()) {
        if (host.problem && (!m_session || m_session->host == host.entry.config.name))
            unwatched << shown(host.entry.title);
    }
    const SessionRow *row = m_session ? m_live.row(*m_session) : nullptr;
    if (!unwatched.isEmpty())
        m_coverage->showMessage(tr("Not recording activity from offline hosts: %1.").arg(unwatched.join(", ")),
                                Tone::Warning);
    else if (row && !row->info.traits->blindSpot.empty())
        m_coverage->showMessage(shown(row->info.traits->blindSpot), Tone::Warning);
    else if (row && !row->info.traits->activityCaveat.empty())
        m_coverage->showMessage(shown(row->info.traits->activityCaveat));
    else
        m_coverage->showMessage(
            m_session ? tr("This lists commands started from outside the sandbox. What is typed into a shell "
                           "that is already running there is not seen.")
                      : QString());
}

const ActivityEvent *ActivityView::current() const
{
    return m_model->selectedIn(*m_table->selectionModel());
}

void ActivityView::showDetails()
{
    const ActivityEvent *event = current();
    const HostStatus *host = m_live.host(m_session ? m_session->host : (event ? event->host : ""));
    if (m_live.fleet().isReadOnly() || (host && !host->writable))
        setAvailable(m_forget, tr("The host is read-only."));
    else
        setAvailable(m_forget, m_session || (event && !event->sessionId.empty())
                                   ? QString()
                                   : tr("Select one of its events first."));

    m_details->setVisible(event != nullptr);
    setOffered(m_changeNetwork, event && canChangeNetwork(*event));
    QStringList lines;
    for (const std::string &line : split(event ? event->description() + '\n' + event->problem : "", '\n'))
        lines << shown(line);
    if (m_details->toPlainText() != lines.join('\n'))
        m_details->setPlainText(lines.join('\n'));
}

bool ActivityView::canChangeNetwork(const ActivityEvent &event) const
{
    const SessionRow *row = m_live.row({event.host, event.sessionId});
    return row && row->info.isAbleTo(Ability::Network) && !event.destination().empty();
}

void ActivityView::openNetwork(const ActivityEvent &connection)
{
    (new NetworkDialog(m_live, {connection.host, connection.sessionId}, shown(connection.destination()), this))->open();
}

void ActivityView::showMenu(const QPoint &place)
{
    if (!current())
        return;
    const ActivityEvent event = *current();
    const SessionKey session{event.host, event.sessionId};
    QMenu *menu = makeMenu(this);
    menu->addAction(tr("Copy"), this, [text = m_details->toPlainText()] { QApplication::clipboard()->setText(text); });
    if (canChangeNetwork(event))
        menu->addAction(tr("Allow or deny this place…"), this, [this, event] { openNetwork(event); });
    if (!m_session && m_live.row(session))
        menu->addAction(tr("Open session"), this, [this, session] { Q_EMIT openRequested(session); });
    menu->popup(m_table->viewport()->mapToGlobal(place));
}

void ActivityView::askToForget(const SessionKey &session, const QString &name)
{
    const auto forget = [this, session] {
        m_forgetting.start(
            {}, [&fleet = m_live.fleet(), session](const Call &) { return fleet.forget(session); },
            [this](const Result<void> &outcome) {
                m_report->showDismissible(problemIn(outcome), Tone::Bad);
                m_live.refresh();
            });
    };
    askToConfirm(this, tr("Forget the activity of %1?").arg(name),
                 tr("All of this session's commands, events and checkpoints are permanently erased. If the sandbox has "
                    "been removed, the commits saved from it are erased too. If it still exists, it is not affected, "
                    "and its future activity is recorded."),
                 tr("Forget"), forget);
}

} // namespace sandpiper
