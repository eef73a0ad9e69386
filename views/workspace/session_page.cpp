#include "views/workspace/session_page.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "views/activity/activity_view.h"
#include "views/changes/changes_tab.h"
#include "views/changes/export_dialog.h"
#include "views/changes/fork_dialog.h"
#include "views/files/files_tab.h"
#include "views/terminal/console_tab.h"
#include "views/terminal/terminal_tab.h"
#include "views/workspace/logs_tab.h"
#include "views/workspace/overview_tab.h"

#include <QTabBar>
#include <QToolButton>

#include <algorithm>

namespace sandpiper {

SessionPage::SessionPage(LiveFleet &live, SessionKey key, const std::string &name)
    : m_live(live)
    , m_key(std::move(key))
    , m_row(live.row(m_key) ? *live.row(m_key) : SessionRow{.info = {m_key.host, m_key.id, name}})
    , m_name(new ElidedLabel("title"))
    , m_state(makeLabel())
    , m_facts(new ElidedLabel("muted"))
    , m_export(makeButton("export", tr("Export…")))
    , m_fork(makeButton("fork", tr("Fork…")))
    , m_tabBar(new QTabBar)
    , m_status(new Banner("standing"))
    , m_counterpart(new Banner("counterpart"))
    , m_report(new Banner("sessionReport"))
    , m_tabs(new QStackedWidget)
    , m_actions(new SessionActions(live, m_report, this))
{
    m_state->setObjectName("state");
    m_facts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QBoxLayout *header = makeRow({m_name, m_state, Grow{m_facts}, m_fork, m_export}, {pageMargin, 13, pageMargin, 10});
    std::array actions = lifecycleActions;
    std::ranges::stable_partition(actions, [](Ability action) { return action != Ability::Start; });
    for (const Ability action : actions) {
        QPushButton *button =
            makeButton(shown(lowercase(actionName(action, {}))), {}, action == Ability::Start ? "primary" : "");
        connect(button, &QPushButton::clicked, this, [this, action] { m_actions->perform(action, {m_key}); });
        header->addWidget(m_buttons[action] = button);
    }
    QToolButton *close = makeIconButton("close", tr("Close this page; the session is not affected"));
    header->addWidget(close);

    m_tabBar->setObjectName("tabs");
    m_tabBar->setAccessibleName(tr("Views of the session"));
    m_tabBar->setExpanding(false);
    setLayout(makeColumn({header, makeRow({m_tabBar, Stretch()}, {pageMargin - 2, 0, 0, 0}), makeRule(), m_status,
                          m_counterpart, m_report, Grow{m_tabs}}));
    addTab(tr("Overview"), new OverviewTab(live, m_key));
    addFileTabs();
    const Abilities abilities = live.row(m_key) ? live.row(m_key)->info.abilities : Abilities();
    if (abilities.has(Ability::Commands) && !abilities.has(Ability::Terminal))
        addTab(tr("Terminal"), new ConsoleTab(live, m_key));
    else
        addTab(tr("Terminal"), new TerminalTab(live, m_key));
    addTab(tr("Activity"), new ActivityView(live, m_key));
    addTab(tr("Logs"), new LogsTab(live, m_key));
    setFocusProxy(m_tabs->currentWidget());

    const auto step = [this](int by) {
        showTab(static_cast<Tab>((m_tabs->currentIndex() + m_tabs->count() + by) % m_tabs->count()));
    };
    addShortcut(this, Qt::CTRL | Qt::Key_PageDown, [step] { step(1); });
    addShortcut(this, Qt::CTRL | Qt::Key_PageUp, [step] { step(-1); });
    connect(m_tabBar, &QTabBar::currentChanged, this, [this](int tab) {
        m_tabs->setCurrentIndex(tab);
        setFocusProxy(m_tabs->currentWidget());
        // Arrow keys go on moving along the bar; anything else means to use the tab.
        if (isVisible() && !m_tabBar->hasFocus())
            setFocus();
    });
    connect(m_export, &QPushButton::clicked, this,
            [this] { (new ExportDialog(m_live, m_key, ExportKind::Patch, this))->open(); });
    connect(close, &QToolButton::clicked, this, &SessionPage::closeRequested);
    connect(&live, &LiveFleet::rowsUpdated, this, [this](const std::vector<SessionKey> &keys) {
        if (std::ranges::count(keys, m_key) > 0)
            showState();
        else
            showCounterpart();
    });
    connect(&live, &LiveFleet::rowsLeft, this, &SessionPage::showState);
    connect(&live, &LiveFleet::hostsUpdated, this, &SessionPage::showState);
    m_clock.callOnTimeout(this, &SessionPage::showState);
    showState();
}

void SessionPage::addTab(const QString &title, QWidget *tab)
{
    const auto place = static_cast<Tab>(m_tabs->addWidget(tab));
    m_tabBar->addTab(title);
    m_tabBar->setTabToolTip(place, QString("Ctrl+%1").arg(place + 1));
    addShortcut(this, QKeySequence(m_tabBar->tabToolTip(place)), [this, place] { showTab(place); });
    if (const auto *sessionTab = qobject_cast<SessionTab *>(tab))
        connect(sessionTab, &SessionTab::changeRequested, this,
                [this](Ability action) { m_actions->perform(action, {m_key}); });
}

void SessionPage::addFileTabs()
{
    auto *review = new ReviewState(m_live, m_key, m_row.info.name, this);
    auto *files = new FilesTab(m_live, m_key, *review);
    auto *changes = new ChangesTab(m_live, m_key, *review);
    addTab(tr("Files"), files);
    addTab(tr("Changes"), changes);
    connect(changes, &ChangesTab::fileRequested, this, [this, files](const std::string &file) {
        showTab(Files);
        files->reveal(file);
    });
    connect(changes, &ChangesTab::pasteRequested, this, [this](const std::string &text) {
        showTab(Terminal);
        if (auto *terminals = qobject_cast<TerminalTab *>(m_tabs->widget(Terminal)))
            terminals->pasteUnsent(text);
    });
    connect(m_fork, &QPushButton::clicked, this, [this, review] {
        auto *dialog = new ForkDialog(review->access(), this);
        connect(dialog, &ForkDialog::forked, this, &SessionPage::forked);
        dialog->open();
    });
    connect(review, &ReviewState::changed, this, [this, review] {
        const size_t count = review->findings()->itemsToRead().size();
        m_tabBar->setTabText(Changes, count > 0 ? tr("Changes %1").arg(count) : tr("Changes"));
    });
}

void SessionPage::selectTab(Tab tab)
{
    m_tabBar->setCurrentIndex(tab);
}

void SessionPage::showTab(Tab tab)
{
    selectTab(tab);
    setFocus();
}

QStringList SessionPage::losses() const
{
    const auto *terminals = qobject_cast<const TerminalTab *>(m_tabs->widget(Terminal));
    return qobject_cast<const FilesTab *>(m_tabs->widget(Files))->losses()
           + (terminals ? terminals->losses() : QStringList());
}

void SessionPage::showState()
{
    const SessionRow *present = m_live.row(m_key);
    if (present)
        m_row = *present;
    const SessionInfo &info = m_row.info;
    const HostStatus *host = m_live.host(m_key.host);

    const StateLook look =
        present ? lookOf(m_row) : StateLook{"○", host ? tr("Removed") : tr("Host removed"), Tone::Muted};
    m_name->setLine(shown(info.name));
    m_state->setText(look.text());
    setTone(m_state, look.tone);
    QStringList facts = {m_live.hostTitle(m_key.host), host && !host->writable ? tr("read-only") : QString(),
                         shown(info.runtime), info.tenant.empty() ? QString() : tr("tenant %1").arg(shown(info.tenant)),
                         present && m_row.timeLeft(now()) ? tr("closes in %1").arg(timeLeftOf(m_row)) : QString()};
    if (m_row.work)
        facts = QStringList{shown(m_row.work->agentTitle), shown(path::name(m_row.work->project)),
                            shown(m_row.work->branch)}
                + facts;
    facts.removeAll({});
    m_facts->setLine(facts.join(" · "));

    setOffered(m_export, present);
    setOffered(m_fork, !m_live.fleet().isReadOnly());
    for (const auto &[action, button] : m_buttons) {
        button->setText(m_actions->title(action, {m_key}));
        setOffered(button, present && info.isAbleTo(action) && m_actions->isOffered(action, {m_key}));
        setAvailable(button, m_actions->whyNot(action, {m_key}));
    }

    if (!present)
        m_status->showMessage(tr("This session is gone. Its activity is still in the journal."));
    else if (m_row.staleSince)
        m_status->showMessage(explainState(m_row) + (host && host->problem ? ' ' + shown(*host->problem) : QString()),
                              Tone::Warning);
    else if (!m_row.question.empty())
        m_status->showMessage(tr("It waits for your approval. %1").arg(shown(m_row.question)), Tone::Warning,
                              {tr("Answer…"), [this] { Q_EMIT approvalsRequested(); }});
    else if (const QString concern = explainConcern(m_row); !concern.isEmpty())
        m_status->showMessage(concern, Tone::Warning);
    else if (m_row.agentState() && info.state == SessionState::Running)
        m_status->showMessage({});
    else if (look.tone == Tone::Bad && info.abilities.has(Ability::Logs))
        m_status->showMessage(explainState(m_row), Tone::Bad, {tr("Show logs"), [this] { showTab(Logs); }});
    else if (info.state == SessionState::Hibernated || info.state == SessionState::Closed)
        m_status->showMessage(explainState(m_row), Tone::Asleep);
    else
        m_status->showMessage(
            look.tone == Tone::Bad || info.state == SessionState::Unknown ? explainState(m_row) : QString(), Tone::Bad);

    showCounterpart();

    // Only "Seen 2 min ago" and "closes in 9 min" change by themselves.
    if (present && (m_row.staleSince || info.idleTimer.lastActive))
        m_clock.start(1s);
    else
        m_clock.stop();
}

void SessionPage::showCounterpart()
{
    const SessionInfo &info = m_row.info;
    const SessionRow *counterpart = m_live.row(m_key) ? m_live.counterpartOf(info) : nullptr;
    NoticeAction offer;
    if (counterpart)
        offer = {tr("Open it"), [this, key = counterpart->info.key()] { Q_EMIT openRequested(key); }};
    if (info.manager.empty()) {
        m_counterpart->showMessage(counterpart ? tr("Its container is %1, which has its processes and a terminal.")
                                                     .arg(shown(counterpart->info.address()))
                                               : QString(),
                                   Tone::Plain, offer);
        return;
    }
    const QString whose = counterpart ? tr("This is the container of %1.").arg(shown(counterpart->info.address()))
                                      : tr("%1 manages this container.").arg(shown(info.manager));
    m_counterpart->showMessage(
        whose + ' ' + tr("What you do here bypasses the service, which does not record it or count it as use."),
        Tone::Warning, offer);
}

} // namespace sandpiper
