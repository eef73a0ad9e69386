#include "views/activity/activity_view.h"

#include "core/base/units.h"
#include "core/gate/session_transcripts.h"
#include "core/review/session_export.h"
#include "core/store/program_log.h"
#include "core/workspace/transfer.h"
#include "views/activity/activity_filters.h"
#include "views/activity/event_details.h"
#include "views/activity/usage_strip.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QSplitter>

namespace sandpiper {

namespace {

constexpr int eventsPerPage = 500;

QString totalsOf(const std::vector<ActivityEvent> &events)
{
    int commands = 0;
    std::int64_t programs = 0;
    for (const ActivityEvent &event : events) {
        commands += event.kind == ActivityKind::Command ? 1 : 0;
        programs += event.programs;
    }
    QStringList parts = {ActivityView::tr("%n command(s)", nullptr, commands)};
    if (programs > 0)
        parts << ActivityView::tr("%n program(s)", nullptr, static_cast<int>(programs));
    return events.empty() ? QString()
                          : (parts << shown(formatDuration(events.front().at - events.back().at))).join(" · ");
}

} // namespace

ActivityView::ActivityView(LiveFleet &live, std::optional<SessionKey> session)
    : m_live(live)
    , m_isOfFleet(!session)
    , m_limit(eventsPerPage)
    , m_title(makeLabel(tr("Activity"), "title"))
    , m_totals(new ElidedLabel("muted"))
    , m_showAll(makeButton("allSessions", tr("All sessions")))
    , m_review(makeButton("reviewRemoved", tr("Review its changes")))
    , m_forget(makeButton("forget", tr("Forget session…")))
    , m_filters(new ActivityFilters)
    , m_coverage(new Banner("coverage"))
    , m_report(new Banner("activityReport"))
    , m_strip(new UsageStrip)
    , m_stripFrame(new QWidget)
    , m_table(new TimelineTable)
    , m_pane(new StatePane("activityPane", m_table))
    , m_more(new Banner("moreActivity"))
    , m_details(new EventDetails(live, m_report))
    , m_searching(live.workers())
    , m_reading(live.workers())
    , m_forgetting(live.workers())
    , m_exporting(live.workers())
{
    QPushButton *save = makeButton("saveActivity", tr("Save as…"));
    m_totals->setObjectName("activityTotals");
    m_stripFrame->setLayout(makeRow({Grow{m_strip}}, {pageMargin, 0, pageMargin, 0}));
    auto *halves = new QSplitter(Qt::Vertical);
    halves->addWidget(m_pane);
    halves->addWidget(m_details);
    halves->setChildrenCollapsible(false);
    halves->setHandleWidth(1);
    halves->setSizes({6700, 3300});

    QBoxLayout *footer = makeRow({Grow{m_totals}, m_review, save, m_forget}, {pageMargin, 8, pageMargin, 8});
    QBoxLayout *page = makeColumn(
        {makeToolbar({Grow{m_filters}}), m_coverage, m_report, m_stripFrame, m_more, Grow{halves}, makeRule(), footer});
    if (m_isOfFleet)
        page->insertLayout(0, makeRow({m_title, Stretch(), m_showAll}, {pageMargin, 13, pageMargin, 0}));
    setLayout(page);
    // A session's own page has its heading.
    for (QWidget *ofFleet : std::initializer_list<QWidget *>{m_title, m_showAll}) {
        ofFleet->setParent(this);
        ofFleet->setVisible(m_isOfFleet);
    }
    setFocusProxy(m_pane);
    showSession(std::move(session));

    connect(save, &QPushButton::clicked, this, [this, save] {
        QMenu *menu = makeMenu(this);
        menu->addAction(tr("CSV, for a spreadsheet…"), this, [this] { askWhereToExport(ActivityFormat::Csv); });
        menu->addAction(tr("JSON Lines…"), this, [this] { askWhereToExport(ActivityFormat::JsonLines); });
        popUpAbove(menu, save);
    });
    connect(m_showAll, &QPushButton::clicked, this, [this] { showSession(std::nullopt); });
    connect(m_filters, &ActivityFilters::changed, this, &ActivityView::search);
    connect(m_strip, &UsageStrip::chosen, m_table, &TimelineTable::choose);
    connect(m_table, &TimelineTable::unfoldedChanged, this, &ActivityView::search);
    connect(m_table, &TimelineTable::chosenChanged, this, &ActivityView::showChosen);
    connect(m_table, &QTableView::activated, this, &ActivityView::openChosen);
    connect(m_table, &QWidget::customContextMenuRequested, this, &ActivityView::showMenu);
    m_review->hide();
    connect(m_review, &QPushButton::clicked, this, [this] {
        if (const ActivityEvent *event = m_table->current())
            Q_EMIT reviewRequested({event->host, event->sessionId}, event->sessionName);
    });
    connect(m_forget, &QPushButton::clicked, this, [this] {
        if (m_session)
            askToForget(*m_session, tr("this session"));
        else if (const ActivityEvent *event = m_table->current())
            askToForget({event->host, event->sessionId}, shown(event->sessionName));
    });
    connect(&live, &LiveFleet::journalUpdated, this, &ActivityView::followJournal);
    connect(&live, &LiveFleet::hostsUpdated, this, &ActivityView::showCoverage);
    connect(&live, &LiveFleet::recorderUpdated, this, &ActivityView::showCoverage);
    addShortcut(this, QKeySequence::Find, [this] { m_filters->setFocus(Qt::ShortcutFocusReason); });
}

void ActivityView::showSession(std::optional<SessionKey> session)
{
    m_session = std::move(session);
    m_limit = eventsPerPage;
    m_title->setText(tr("Activity"));
    m_table->setOneSession(m_session.has_value());
    m_stripFrame->setVisible(m_session.has_value());
    setOffered(m_showAll, m_isOfFleet && m_session);
    m_filters->clear();
    m_filters->setScope(m_session.has_value(), {});
    showChosen();
    if (isVisible())
        showEvent(nullptr);
}

void ActivityView::showEvent(QShowEvent *)
{
    showCoverage();
    search();
    readTranscripts();
}

ActivityQuery ActivityView::query() const
{
    ActivityQuery query = m_filters->query();
    query.limit = m_limit;
    if (m_session) {
        query.host = m_session->host;
        query.session = m_session->id;
    }
    return query;
}

void ActivityView::search()
{
    m_outdated = false;
    const auto find = [&journal = m_live.fleet().journal(), wanted = query(),
                       unfolded = m_table->unfolded()](const Call &) -> Result<Findings> {
        Findings found{SP_TRY(journal.search(wanted))};
        for (const auto &[id, count] : unfolded)
            found.children[id] = SP_TRY(ProgramLog(journal).childrenOf(id, count));
        if (wanted.session.empty()) {
            found.tenants = SP_TRY(journal.tenants());
        } else if (!found.events.empty()) {
            const Timestamp end = std::ranges::max(found.events, {}, &ActivityEvent::end).end();
            found.usage = SP_TRY(UsageHistory(journal).stepsOf({wanted.host, wanted.session}, found.events.back().at,
                                                               std::min(end, now()) + 2s, 300));
        }
        return found;
    };
    m_searching.start({}, find, [this](Result<Findings> found) { showFindings(std::move(found)); });
}

/// A search under way is left to finish: restarting it for every event of a busy fleet would never show anything.
void ActivityView::followJournal()
{
    m_outdated = true;
    if (isVisible() && !m_searching.isRunning())
        search();
}

/// The recorder reads them only after it has seen work, and it may be off.
void ActivityView::readTranscripts()
{
    const Result<std::shared_ptr<SessionHandle>> session = m_live.open(m_session.value_or(SessionKey()));
    if (!session || m_reading.isRunning())
        return;
    m_reading.startLong((*session)->info().host,
                        [open = *session](const Call &call) { return recordTranscripts(*open, call.within(2min)); },
                        [this](const Result<void> &read) {
                            if (!read)
                                m_report->showDismissible(
                                    tr("Its agents' transcripts were not read. %1").arg(shown(read.error())),
                                    Tone::Warning);
                            m_live.refresh();
                        });
}

void ActivityView::showFindings(Result<Findings> found)
{
    if (!found) {
        m_pane->showError(found.error(), {tr("Try again"), [this] { search(); }});
        return;
    }

    const std::vector<ActivityEvent> &events = found->events;
    m_table->showEvents(events, found->children);
    m_strip->showPeriod(m_session ? events : std::vector<ActivityEvent>(), std::move(found->usage));
    m_stripFrame->setVisible(m_session && !events.empty());
    m_filters->setScope(m_session.has_value(), found->tenants);
    m_totals->setLine(totalsOf(events));
    if (const auto named =
            std::ranges::find_if(events, [](const ActivityEvent &event) { return !event.sessionName.empty(); });
        m_session && named != events.end())
        m_title->setText(tr("Activity of %1").arg(shown(named->host + '/' + named->sessionName)));

    const auto showMore = [this] {
        m_limit += eventsPerPage;
        search();
    };
    m_more->showMessage(std::ssize(events) == m_limit ? tr("These are the latest %1 events.").arg(m_limit) : QString(),
                        Tone::Plain, {tr("Show more"), showMore});
    if (!events.empty())
        m_pane->showContents();
    else if (m_filters->isNarrowed())
        m_pane->showMessage(tr("No matching activity"), {}, {tr("Clear the filters"), [this] { m_filters->clear(); }});
    else
        m_pane->showMessage(tr("No activity yet"), tr("Commands and changes of state appear here as they happen."));
    showChosen();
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
    else if (row && row->info.observerFolder.empty())
        m_coverage->showMessage(tr("Sandpiper cannot observe this session from inside. It lists the commands that are "
                                   "started from outside, and may miss the programs that those start."));
    else
        m_coverage->showMessage(row && !m_live.recorder() ? tr("The recorder is not running, so changed files and "
                                                               "usage are not being recorded. Settings has its switch.")
                                                          : QString());
}

void ActivityView::showChosen()
{
    const ActivityEvent *event = m_table->current();
    const HostStatus *host = m_live.host(m_session ? m_session->host : (event ? event->host : ""));
    setOffered(m_review, host && !m_session && event && !event->sessionId.empty()
                             && !m_live.row({event->host, event->sessionId}));
    if (m_live.fleet().isReadOnly() || (host && !host->writable))
        setAvailable(m_forget, tr("The host is read-only."));
    else
        setAvailable(m_forget, m_session || (event && !event->sessionId.empty())
                                   ? QString()
                                   : tr("Select one of its events first."));
    m_details->showActivity(event);
    m_strip->highlight(event);
}

void ActivityView::openChosen()
{
    const ActivityEvent *event = m_table->current();
    if (!event || m_session || event->sessionId.empty())
        return;
    if (const SessionKey session{event->host, event->sessionId}; m_live.row(session))
        Q_EMIT openRequested(session);
    else
        showSession(session);
}

void ActivityView::showMenu(const QPoint &place)
{
    const ActivityEvent *event = m_table->current();
    if (!event)
        return;
    QMenu *menu = makeMenu(this);
    menu->addAction(tr("Copy"), this, [text = m_details->text()] { QApplication::clipboard()->setText(text); });
    if (m_details->canChangeNetwork())
        menu->addAction(tr("Allow or deny this place…"), m_details, &EventDetails::openNetwork);
    if (!m_session && !event->sessionId.empty())
        menu->addAction(m_live.row({event->host, event->sessionId}) ? tr("Open session") : tr("Show its timeline"),
                        this, &ActivityView::openChosen);
    menu->popup(m_table->viewport()->mapToGlobal(place));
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
