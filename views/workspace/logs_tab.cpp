#include "views/workspace/logs_tab.h"

#include "core/base/text.h"
#include "views/common/words.h"

#include <QToolButton>

namespace sandpiper {

LogsTab::LogsTab(LiveFleet &live, SessionKey key)
    : SessionTab(live, std::move(key))
    , m_log(nullptr)
    , m_tools(new QWidget)
    , m_search(makeField("logSearch", tr("Search the log"), tr("Search the log")))
    , m_matches(makeLabel({}, "muted"))
    , m_state(new ElidedLabel("muted"))
    , m_follow(makeButton("follow", tr("Jump to latest")))
    , m_problem(new Banner("logProblem"))
    , m_pane(new StatePane("logsPane", m_log.widget()))
    , m_feed([this](std::string_view bytes) { m_log.feed(bytes); })
    , m_reading(live.workers())
{
    QToolButton *previous = makeIconButton("chevron-up", tr("Previous match"));
    QToolButton *next = makeIconButton("chevron-down", tr("Next match"));
    m_search->setClearButtonEnabled(true);
    m_search->setFixedWidth(280);
    m_matches->setObjectName("logMatches");
    m_state->setObjectName("logState");
    m_tools->setLayout(
        makeColumn({makeToolbar({m_search, previous, next, m_matches, Stretch(), m_state, m_follow}), makeRule()}));
    setLayout(makeColumn({m_tools, m_problem, Grow{m_pane}}));
    setFocusProxy(m_pane);

    connect(&m_log, &LogView::changed, this, &LogsTab::showState);
    connect(m_follow, &QPushButton::clicked, &m_log, &LogView::follow);
    // The latest match is the one that is usually wanted, so a search starts from the end.
    connect(m_search, &QLineEdit::textChanged, this, [this] {
        m_log.follow();
        find(true);
    });
    connect(m_search, &QLineEdit::returnPressed, this, [this] { find(true); });
    connect(previous, &QToolButton::clicked, this, [this] { find(true); });
    connect(next, &QToolButton::clicked, this, [this] { find(false); });
    addShortcut(this, QKeySequence::Find, [this] { m_search->setFocus(Qt::ShortcutFocusReason); });
}

/// The recorder may have kept the output of a session that is gone.
Result<std::shared_ptr<SessionHandle>> LogsTab::sessionToRead() const
{
    if (live().row(key()) || !m_log.isEmpty())
        return sessionFor(Ability::Logs);
    return SP_TRY(live().fleet().host(key().host))->openRecord(key().id, key().id);
}

void LogsTab::sessionChanged()
{
    const auto session = sessionToRead();
    m_tools->setVisible(session || !m_log.isEmpty());
    if (!session && m_log.isEmpty())
        m_pane->showMessage(shown(session.error().message), shown(session.error().remedy));
    if (!session || m_reading.isRunning())
        return;

    const SessionInfo &info = (*session)->info();
    const bool restarted = info.state == SessionState::Running && info.stateSince != m_readSince;
    if (m_complete && !restarted)
        return;
    // What someone is reading is not swept away.
    if (m_log.isFollowing())
        read();
    else
        m_problem->showMessage(tr("The log has continued since this point."), Tone::Plain,
                               {tr("Load more"), [this] { read(); }});
}

void LogsTab::read()
{
    m_log.reset();
    m_problem->showMessage({});
    m_complete = false;
    const SessionRow *row = live().row(key());
    m_readSince = row ? row->info.stateSince : std::nullopt;
    const auto stream = [session = sessionToRead(), inlet = m_feed.open()](const Call &call) -> Result<void> {
        const ByteSink sink = [&](std::string_view bytes) { return inlet(bytes, call.stop); };
        return SP_TRY(session)->readLogs({LogView::maxLines, true, sink, sink}, call);
    };
    m_reading.startStream(stream, [this](const Result<void> &ending) { showEnding(ending); });
    showState();
}

void LogsTab::showEnding(const Result<void> &ending)
{
    m_feed.flush();
    m_complete = ending.has_value();
    const NoticeAction again{tr("Reload"), [this] { read(); }};
    showState();
    if (!ending && m_log.isEmpty())
        m_pane->showError(ending.error(), again);
    else if (!ending)
        m_problem->showMessage(shown(ending.error()), Tone::Warning, again);
    else
        sessionChanged(); // A quick restart may have been reported before the old stream ended.
}

void LogsTab::showState()
{
    QStringList state;
    if (!m_log.isFollowing() && m_log.linesWaiting() > 0)
        state << tr("Paused, %n new line(s) waiting", nullptr, m_log.linesWaiting());
    else
        state << (m_reading.isRunning() ? tr("Following") : tr("The log has ended"));
    if (m_log.hasDroppedLines())
        state << tr("only the last %1 lines are kept").arg(LogView::maxLines);
    m_state->setLine(state.join(" · "));
    m_matches->setText(m_search->text().isEmpty() ? QString() : tr("%1 found").arg(m_log.count(m_search->text())));

    if (!m_log.isEmpty())
        m_pane->showContents();
    else
        m_pane->showMessage(tr("The log is empty"), tr("This shows what the session's main program writes. Commands "
                                                       "that are run in it are listed under Activity."));
}

void LogsTab::find(bool backwards)
{
    m_log.find(m_search->text(), backwards);
    showState();
}

} // namespace sandpiper
