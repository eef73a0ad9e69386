#include "views/activity/event_details.h"

#include "core/base/text.h"
#include "core/gate/session_workspace.h"
#include "core/store/kept_output.h"
#include "views/activity/event_cells.h"
#include "views/assurance/network_dialog.h"
#include "views/changes/change_view.h"
#include "views/changes/restore_dialog.h"

#include <QComboBox>
#include <QPlainTextEdit>

#include <algorithm>

namespace sandpiper {

EventDetails::EventDetails(LiveFleet &live, Banner *report)
    : m_live(live)
    , m_report(report)
    , m_heading(new ElidedLabel("heading"))
    , m_file(makeChoice("changedFile", tr("The changed file to show")))
    , m_showsText(makeButton("showOutput", tr("&Output")))
    , m_restore(makeButton("restoreBefore", tr("&Restore to before…")))
    , m_changeNetwork(makeButton("changePlace", tr("&Allow or deny…")))
    , m_overlap(new Banner("overlap"))
    , m_text(makeTextPane("activityDetails", tr("The selected event in full")))
    , m_change(new ChangeView(live.workers()))
    , m_forms(new QStackedWidget)
    , m_loading(live.workers())
    , m_comparing(live.workers())
{
    m_showsText->setCheckable(true);
    m_file->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_file->setMaximumWidth(420);
    m_forms->addWidget(m_text);
    m_forms->addWidget(m_change);
    setLayout(makeColumn({makePaneHeading({m_heading, m_file, Stretch(), m_showsText, m_restore, m_changeNetwork}),
                          makeRule(), m_overlap, Grow{m_forms}}));
    hide();

    connect(m_file, &QComboBox::activated, this, [this] {
        m_showsText->setChecked(false);
        showLoaded();
    });
    connect(m_showsText, &QPushButton::clicked, this, &EventDetails::showLoaded);
    connect(m_restore, &QPushButton::clicked, this, &EventDetails::askToRestore);
    connect(m_changeNetwork, &QPushButton::clicked, this, &EventDetails::openNetwork);
}

void EventDetails::showActivity(const ActivityEvent *event)
{
    setVisible(event != nullptr);
    if (event && m_event == *event)
        return;
    const bool isSame = event && m_event && m_event->id == event->id;
    const bool isLoaded = isSame && m_event->changedFiles == event->changedFiles;
    m_event = event ? std::optional(*event) : std::nullopt;
    if (!isSame) {
        m_loading.cancel();
        m_loaded = {};
        m_file->clear();
    }
    if (!event)
        return;
    showLoaded();
    if (isLoaded)
        return;

    m_loading.start({}, std::bind_front(&EventDetails::load, std::cref(m_live.fleet()), *event),
                    [this](Result<Loaded> loaded) {
                        m_report->showDismissible(problemIn(loaded), Tone::Bad);
                        m_loaded = std::move(loaded).value_or(Loaded());
                        const QString chosen = m_file->currentData().toString();
                        m_file->clear();
                        const std::vector<Change> none;
                        const std::vector<Change> &changes = m_loaded.comparison ? m_loaded.comparison->changes : none;
                        for (const Change &change : changes)
                            m_file->addItem(tr("%1  (%2 of %3)")
                                                .arg(shown(change.file()), QString::number(m_file->count() + 1),
                                                     QString::number(changes.size())),
                                            shown(change.file()));
                        m_file->setCurrentIndex(std::max(m_file->findData(chosen), 0));
                        showLoaded();
                    });
}

Result<EventDetails::Loaded> EventDetails::load(const Fleet &fleet, const ActivityEvent &event, const Call &call)
{
    const SessionKey key{event.host, event.sessionId};
    const FileChanges log(fleet.journal());
    Loaded loaded;
    if (event.kind == ActivityKind::Lifecycle && event.exitCode) {
        const ByteSink sink = collectInto(loaded.lastOutput, KeptOutput::maxBytes);
        ignoreFailure(KeptOutput(fleet.journal()).read(key, {200, false, sink, sink}));
    }
    if (event.changedFiles > 0)
        loaded.changes = SP_TRY(log.during(event));
    if (!loaded.changes.empty() && !event.startsCommands && event.kind != ActivityKind::Prompt) {
        for (const ActivityEvent &other : SP_TRY(log.workBetween(key, event.at, event.end()))) {
            const auto isMeanwhile = [&other](const FileChange &change) {
                return other.at <= change.at && change.at <= other.end();
            };
            if (other.id != event.id && std::ranges::any_of(loaded.changes, isMeanwhile))
                loaded.overlapping << "“" + shown(shortened(other.description(), 50)) + "”";
        }
    }

    const Result<std::shared_ptr<HostHandle>> host = fleet.host(event.host);
    if (!host || event.sessionId.empty())
        return loaded;
    const Workspace workspace = workspaceOf((*host)->openRecord(event.sessionId, event.sessionName));
    const std::vector<Checkpoint> all = SP_TRY(workspace.checkpoints().list());
    std::set<std::string> files;
    int before = INT_MAX;
    int after = 0;
    for (const FileChange &change : loaded.changes) {
        files.insert(change.file);
        before = std::min(before, change.before);
        after = std::max(after, change.after);
    }
    const Version earlier = files.empty() ? Version{Version::Moment, 0, event.at} : Version{Version::Numbered, before};
    if (const Result<Checkpoint> found = chooseCheckpoint(all, earlier);
        found && (!files.empty() || found->at <= event.at))
        loaded.before = *found;
    if (!loaded.before || !chooseCheckpoint(all, {Version::Numbered, after}))
        return loaded;

    Comparison comparison = SP_TRY(workspace.compare(earlier, {Version::Numbered, after}, Depth::Quick, call));
    narrowTo(comparison, files);
    loaded.comparison = std::make_shared<Comparison>(std::move(comparison));
    return loaded;
}

void EventDetails::showLoaded()
{
    if (!m_event)
        return;
    const ActivityEvent &event = *m_event;
    const bool hasDifference = m_file->count() > 0;
    const bool showsDifference = hasDifference && !m_showsText->isChecked();
    m_heading->setLine(!showsDifference                     ? tr("Details")
                       : event.kind == ActivityKind::Prompt ? tr("Changed during this turn")
                                                            : tr("Changed during this command"));
    setOffered(m_file, hasDifference);
    setOffered(m_showsText, hasDifference);
    setOffered(m_changeNetwork, canChangeNetwork());
    const bool isWork =
        event.kind == ActivityKind::Command || event.kind == ActivityKind::Prompt || event.changedFiles > 0;
    setOffered(m_restore, isWork && m_loaded.before && m_live.row({event.host, event.sessionId}));
    m_overlap->showMessage(event.areChangesGuessed ? tr("Sandpiper could not tell exactly when these files changed. A "
                                                        "command before or after this one may have changed them.")
                           : m_loaded.overlapping.isEmpty()
                               ? QString()
                               : tr("These ran at the same time, and may have made the changes: %1")
                                     .arg(firstFew(m_loaded.overlapping, 3).replace('\n', ", ")),
                           Tone::Warning);

    QStringList lines = linesAbout(event);
    if (!m_loaded.lastOutput.empty())
        lines << QString() << tr("The session printed last:") << shownLines(m_loaded.lastOutput);
    if (!m_loaded.changes.empty() && !hasDifference) {
        lines << QString()
              << (m_loaded.comparison ? tr("These files changed meanwhile, and changed back:")
                                      : tr("These files changed meanwhile. Their contents are not kept:"));
        for (const FileChange &change : m_loaded.changes)
            lines << shown(change.status).leftJustified(10) + shown(change.file);
    }
    if (m_text->toPlainText() != lines.join('\n'))
        m_text->setPlainText(lines.join('\n'));

    if (showsDifference)
        m_change->showChange(m_loaded.comparison, m_loaded.comparison->changes.at(m_file->currentIndex()));
    m_forms->setCurrentWidget(showsDifference ? static_cast<QWidget *>(m_change) : m_text);
}

QString EventDetails::text() const
{
    return m_text->toPlainText();
}

bool EventDetails::canChangeNetwork() const
{
    const SessionRow *row = m_event ? m_live.row({m_event->host, m_event->sessionId}) : nullptr;
    return row && row->info.isAbleTo(Ability::Network) && !m_event->destination().empty();
}

void EventDetails::openNetwork()
{
    if (m_event)
        (new NetworkDialog(m_live, {m_event->host, m_event->sessionId}, shown(m_event->destination()), this))->open();
}

void EventDetails::askToRestore()
{
    if (!m_event || !m_loaded.before)
        return;
    const Result<std::shared_ptr<SessionHandle>> session =
        m_live.open({m_event->host, m_event->sessionId}, FileView::Live);
    const auto compare = [session, from = Version{Version::Numbered, m_loaded.before->number}](
                             const Call &call) -> Result<std::shared_ptr<const Comparison>> {
        SP_TRY(SP_TRY(session)->allowsEditingFiles());
        return std::make_shared<const Comparison>(
            SP_TRY(workspaceOf(*session).compare(from, {Version::Present}, Depth::Quick, call)));
    };
    const QString title = tr("Restore to before “%1”").arg(shown(shortened(m_event->description(), 40)));
    m_report->showMessage(tr("Comparing…"));
    m_comparing.startLong(m_event->host, compare,
                          [this, session, title](const Result<std::shared_ptr<const Comparison>> &comparison) {
                              m_report->showDismissible(problemIn(comparison), Tone::Bad);
                              if (comparison)
                                  (new RestoreDialog(m_live.workers(), *session, *comparison, {}, this, title))->open();
                          });
}

} // namespace sandpiper
