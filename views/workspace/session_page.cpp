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

#include <QMenu>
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
    , m_manager(new Banner("manager"))
    , m_report(new Banner("sessionReport"))
    , m_tabs(new QStackedWidget)
    , m_actions(new SessionActions(live, m_report, this))
{
    m_state->setObjectName("state");
    m_facts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QBoxLayout *header = makeRow({m_name, m_state, Grow{m_facts}, m_fork, m_export}, {pageMargin, 13, pageMargin, 10});
    for (const Ability action : lifecycleActions) {
        const char *role = action == Ability::Start ? "primary" : destroysSession(action) ? "destructive" : "";
        QPushButton *button = makeButton(shown(lowercase(actionName(action, {}))), {}, role);
        connect(button, &QPushButton::clicked, this, [this, action] { m_actions->perform(action, {m_key}); });
        header->addWidget(m_buttons[action] = button);
    }
    QToolButton *more = makeIconButton("more", tr("Cut the network, quarantine"));
    more->setObjectName("incident");
    header->addWidget(more);
    connect(more, &QToolButton::clicked, this, [this, more] {
        QMenu *menu = makeMenu(this);
        m_actions->addIncidentActions(*menu, {m_key});
        popUpBelow(menu, more);
    });
    // This stands apart from the session's own actions, of which one may be called Close too.
    QPushButton *close = makeButton("close", tr("Close page"), "quiet");
    close->setToolTip(tr("The session is not affected"));

    m_tabBar->setObjectName("tabs");
    m_tabBar->setAccessibleName(tr("Views of the session"));
    m_tabBar->setExpanding(false);
    setLayout(makeColumn({header, makeRow({m_tabBar, Stretch(), close}, {pageMargin - 2, 0, pageMargin, 0}), makeRule(),
                          m_status, m_manager, m_report, Grow{m_tabs}}));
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
    connect(close, &QPushButton::clicked, this, &SessionPage::closeRequested);
    connect(&live, &LiveFleet::rowsUpdated, this, [this](const std::vector<SessionKey> &keys) {
        if (std::ranges::count(keys, m_key) > 0 || (m_row.info.isContainer && !m_live.row(m_key)))
            showState();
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

void SessionPage::showFile(const std::string &file, std::uint64_t line)
{
    showTab(Files);
    qobject_cast<FilesTab *>(m_tabs->widget(Files))->reveal(file, line);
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
        const QString title = m_actions->title(action, {m_key});
        button->setText(action == Ability::Remove && info.traits->closesWhenIdle
                            ? QString(title).replace("…", ' ' + tr("session…"))
                            : title);
        setOffered(button, present && info.isAbleTo(action) && m_actions->isOffered(action, {m_key}));
        setAvailable(button, m_actions->whyNot(action, {m_key}));
    }

    const SessionRow *owner = !present && info.isContainer ? m_live.rowAt({m_key.host, m_key.id}) : nullptr;
    if (owner)
        m_status->showMessage(tr("This container is now shown as %1.").arg(shown(owner->info.address())), Tone::Plain,
                              {tr("Open it"), [this, key = owner->info.key()] { Q_EMIT openRequested(key); }});
    else if (!present)
        m_status->showMessage(tr("This session is gone. Its activity is still in the journal."));
    else if (m_row.staleSince)
        m_status->showMessage(explainState(m_row) + (host && host->problem ? ' ' + shown(*host->problem) : QString()),
                              Tone::Warning);
    else if (!m_row.question.empty())
        m_status->showMessage(tr("It waits for your approval. %1").arg(shown(m_row.question)), Tone::Warning,
                              {tr("Answer…"), [this] { Q_EMIT approvalsRequested(); }});
    else if (info.state == SessionState::Paused && info.container.info)
        m_status->showMessage(explainState(m_row), Tone::Warning);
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

    m_manager->showMessage(present && !info.manager.empty()
                               ? tr("%1 manages this container. What you do here bypasses the service, which does not "
                                    "record it or count it as use.")
                                     .arg(shown(info.manager))
                               : QString(),
                           Tone::Warning);

    // Only "Seen 2 min ago" and "closes in 9 min" change by themselves.
    if (present && (m_row.staleSince || info.idleTimer.lastActive))
        m_clock.start(1s);
    else
        m_clock.stop();
}

} // namespace sandpiper
