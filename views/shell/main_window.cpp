#include "views/shell/main_window.h"

#include "views/activity/activity_view.h"
#include "views/approvals/approval_notifier.h"
#include "views/approvals/approvals_page.h"
#include "views/common/host_colour.h"
#include "views/hosts/host_dialog.h"
#include "views/hosts/host_tools.h"
#include "views/operations/alert_targets_dialog.h"
#include "views/operations/alerts_page.h"
#include "views/operations/summary_page.h"
#include "views/operations/usage_page.h"
#include "views/policy/policy_page.h"
#include "views/shell/alert_notifier.h"
#include "views/shell/command_palette.h"
#include "views/shell/first_quit_dialog.h"
#include "views/shell/recorder_status.h"
#include "views/shell/settings_dialog.h"
#include "views/shell/shortcut_sheet.h"
#include "views/shell/sidebar_items.h"
#include "views/shell/window_keys.h"
#include "views/team/setup_dialog.h"
#include "views/team/team_dialog.h"
#include "views/team/team_status.h"

#include <QApplication>
#include <QCloseEvent>
#include <QMenu>
#include <QStatusBar>

#include <algorithm>

namespace sandpiper {
namespace {

QString withShift(QString keys)
{
    return keys.replace("Ctrl+", "Ctrl+Shift+");
}

} // namespace

MainWindow::MainWindow(LiveFleet &live, Theme &theme, LayoutMemory &memory)
    : m_live(live)
    , m_theme(theme)
    , m_memory(memory)
    , m_finder(live)
    , m_pageMemory(live, memory)
    , m_summarySource(live, memory)
    , m_team(live)
    , m_sidebar(new Sidebar)
    , m_hostBand(new HostBand)
    , m_problems(new Banner("problems"))
    , m_notice(new Banner("notice"))
    , m_teamNotice(new Banner("teamNotice"))
    , m_pages(new QStackedWidget)
    , m_sessions(new SessionsPage(live, memory, m_summarySource))
    , m_health(makeLabel({}, "muted"))
    , m_refreshing(Throttle::fleetWide, [this] { refresh(); })
{
    setWindowTitle(live.fleet().isReadOnly() ? tr("Sandpiper (read-only)") : tr("Sandpiper"));
    if (!restoreGeometry(QByteArray::fromBase64(QByteArray::fromStdString(memory.settings().geometry))))
        resize(1440, 820);
    resize(size().boundedTo(roomOnScreen(this)));
    m_pages->addWidget(m_sessions);
    setCentralWidget(new QWidget);
    centralWidget()->setLayout(
        makeRow({m_sidebar, makeColumn({m_hostBand, m_problems, m_notice, m_teamNotice, Grow{m_pages}})}, {}, 0));
    m_health->setObjectName("health");
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addWidget(m_health);
    auto *recording = new RecorderStatusLabel(live);
    statusBar()->addWidget(recording);
    auto *following = new TeamStatusLabel(m_team);
    statusBar()->addWidget(following);
    connect(recording, &RecorderStatusLabel::failed, this,
            [this](const QString &why) { m_notice->showDismissible(why, Tone::Warning); });
    auto *keys = new ElidedLabel("muted");
    keys->setLine(
        tr("%1 for commands · %2 in a terminal · %3 for settings · %4 for keys")
            .arg(window_keys::commands, withShift(window_keys::commands), window_keys::settings, window_keys::sheet));
    statusBar()->addPermanentWidget(keys);
    addShortcuts();
    announceOnDesktop();

    connect(m_sidebar, &Sidebar::chosen, this, &MainWindow::goTo);
    connect(m_sidebar, &Sidebar::menuRequested, this, &MainWindow::showSidebarMenu);
    followSessionsPage();
    openWhatIsFound();

    connect(&live, &LiveFleet::rowsUpdated, &m_refreshing, &Throttle::request);
    connect(&live, &LiveFleet::rowsLeft, &m_refreshing, &Throttle::request);
    connect(&live, &LiveFleet::hostsUpdated, &m_refreshing, &Throttle::request);
    connect(&live, &LiveFleet::approvalsUpdated, &m_refreshing, &Throttle::request);
    connect(&live, &LiveFleet::alertsUpdated, &m_refreshing, &Throttle::request);
    connect(&live, &LiveFleet::problemsUpdated, this, &MainWindow::showProblems);
    connect(&m_team, &TeamLink::statusUpdated, this, &MainWindow::showTeamNotice);
    m_clock.callOnTimeout(&m_refreshing, &Throttle::request);
    m_clock.start(1s);
    showProblems();
    goTo({Place::Sessions});
    m_hasMoved = false;
    Theme::styleWidgets();
}

MainWindow::~MainWindow()
{
    m_memory.edit().geometry = saveGeometry().toBase64().toStdString();
    m_pageMemory.remember(m_open, m_pages->currentWidget());
}

void MainWindow::openAddress(const std::string &address)
{
    m_hasMoved = true;
    m_finder.find(address);
}

void MainWindow::followSessionsPage()
{
    const auto withPage = [this](const SessionKey &key, const std::function<void(SessionPage &)> &use) {
        openSession(key);
        if (SessionPage *page = pageOf(key))
            use(*page);
    };
    connect(m_sessions, &SessionsPage::openRequested, this, &MainWindow::openSession);
    connect(m_sessions, &SessionsPage::editHostRequested, this, &MainWindow::editHost);
    connect(m_sessions, &SessionsPage::scopeChanged, this, &MainWindow::refresh);
    connect(m_sessions, &SessionsPage::alertsRequested, this, [this] { goTo({Place::Alerts}); });
    connect(m_sessions, &SessionsPage::approvalsRequested, this, [this] { goTo({Place::Approvals}); });
    connect(m_sessions, &SessionsPage::summaryRequested, this, [this](SummaryPart part) {
        goTo({Place::Summary});
        m_summary->showPart(part);
    });
    connect(m_sessions, &SessionsPage::tabRequested, this, [withPage](const SessionKey &key, SessionPage::Tab tab) {
        withPage(key, [tab](SessionPage &page) { page.showTab(tab); });
    });
    connect(m_sessions, &SessionsPage::forkRequested, this,
            [withPage](const SessionKey &key) { withPage(key, &SessionPage::askToFork); });
    connect(m_sessions, &SessionsPage::fileRequested, this,
            [withPage](const SessionKey &key, const std::string &file, std::uint64_t line) {
                withPage(key, [&](SessionPage &page) { page.showFile(file, line); });
            });
}

QWidget *MainWindow::operatorPage(Place::Kind kind)
{
    if (kind == Place::Alerts && !m_alerts) {
        m_pages->addWidget(m_alerts = new AlertsPage(m_live));
        connect(m_alerts, &AlertsPage::subjectChosen, this, &MainWindow::goToSubject);
    } else if (kind == Place::Usage && !m_usage) {
        m_pages->addWidget(m_usage = new UsagePage(m_live));
        connect(m_usage, &UsagePage::sessionChosen, this, &MainWindow::goToSubject);
    } else if (kind == Place::Summary && !m_summary) {
        m_pages->addWidget(m_summary = new SummaryPage(m_summarySource));
        connect(m_summary, &SummaryPage::subjectChosen, this, &MainWindow::goToSubject);
        connect(m_summary, &SummaryPage::tenantChosen, this, [this](const std::string &tenant) {
            goTo({Place::Usage});
            m_usage->showTenant(tenant);
        });
        connect(m_summary, &SummaryPage::policyRequested, this, [this](const std::string &host) {
            goTo({Place::Policy});
            m_policy->showHost(host);
        });
    }
    if (kind == Place::Alerts)
        return m_alerts;
    return kind == Place::Usage ? static_cast<QWidget *>(m_usage) : m_summary;
}

void MainWindow::announceOnDesktop()
{
    auto *notifier = new ApprovalNotifier(m_live, this);
    connect(notifier, &ApprovalNotifier::arrived, this, [this] { QApplication::alert(this); });
    connect(notifier, &ApprovalNotifier::clicked, this, [this] {
        goTo({Place::Approvals});
        comeForward();
    });
    auto *alerts = new AlertNotifier(m_live, this);
    connect(alerts, &AlertNotifier::clicked, this, [this, alerts] {
        goToSubject(alerts->subject());
        comeForward();
    });
}

/// Of a session that is gone, only its activity is left.
void MainWindow::goToSubject(const SessionKey &subject)
{
    if (const SessionRow *row = m_live.rowAt({subject.host, subject.id}))
        openSession(row->info.key());
    else if (subject.id.empty())
        goTo({Place::Host, {subject.host}});
    else
        showRecordOf(subject);
}

void MainWindow::showRecordOf(const SessionKey &session)
{
    goTo({Place::Activity});
    m_activity->showSession(session);
}

void MainWindow::showHostBand()
{
    const std::string host = m_here.kind == Place::Policy ? m_policy->editedHost() : m_here.key.host;
    m_hostBand->showHost(m_live.hostTitle(host), m_live.hostColour(host));
}

void MainWindow::comeForward()
{
    setWindowState(windowState() & ~Qt::WindowMinimized);
    raise();
    activateWindow();
}

void MainWindow::showSettings()
{
    auto *dialog = new SettingsDialog(m_live, this);
    connect(dialog, &SettingsDialog::themeSaved, &m_theme, &Theme::choose);
    connect(dialog, &SettingsDialog::teamRequested, this,
            [this, dialog] { (new TeamDialog(m_live, m_team, dialog))->open(); });
    dialog->open();
}

void MainWindow::showTeamNotice()
{
    const bool showsRecord =
        std::set{Place::Activity, Place::Alerts, Place::Summary, Place::Usage}.contains(m_here.kind);
    const QString shortfall = showsRecord ? m_team.shortfall() : QString();
    if (m_team.status().value_or(team::LinkStatus()).state == team::LinkStatus::Lost)
        m_teamNotice->showMessage(shortfall, Tone::Warning, {tr("Try again"), [this] { m_team.reconnect(); }});
    else
        m_teamNotice->showMessage(shortfall);
}

void MainWindow::showPermissions()
{
    goTo({Place::Policy});
    m_policy->showPermissions();
}

void MainWindow::addShortcuts()
{
    // A terminal keeps Ctrl with a letter for its shell, so each of these also works with Shift.
    const auto bind = [this](const char *keys, const std::function<void()> &action) {
        addShortcut(this, QKeySequence(keys), action);
        addShortcut(this, QKeySequence(withShift(keys)), action);
    };
    bind(window_keys::commands, [this] { showCommands(); });
    bind(window_keys::runAgent, [this] { m_sessions->askToRunAgent(); });
    bind(window_keys::newSandbox, [this] { m_sessions->askForNewSandbox(); });
    bind(window_keys::closePage, [this] { closeSession(m_here.key); });
    bind(window_keys::quit, [this] { close(); });
    addShortcut(this, QKeySequence(window_keys::sessions), [this] { goTo({Place::Sessions}); });
    addShortcut(this, QKeySequence(window_keys::settings), [this] { showSettings(); });
    addShortcut(this, QKeySequence(window_keys::sheet), [this] { (new ShortcutSheet(this))->open(); });
}

void MainWindow::openWhatIsFound()
{
    connect(m_sessions, &SessionsPage::created, this,
            [this](const SessionKey &key) { m_finder.await(key, SessionPage::Terminal); });
    connect(m_sessions, &SessionsPage::found, this,
            [this](const SessionKey &key) { m_finder.await(key, SessionPage::Files); });
    connect(&m_finder, &SessionFinder::found, this, [this](const SessionKey &key, SessionPage::Tab tab) {
        openSession(key);
        pageOf(key)->showTab(tab);
    });
    connect(&m_finder, &SessionFinder::foundRecord, this, &MainWindow::openRecord);
    connect(&m_finder, &SessionFinder::foundOnlyHost, this,
            [this](const std::string &name) { goTo({Place::Host, {name}}); });
    connect(&m_finder, &SessionFinder::failed, this,
            [this](const QString &why) { m_notice->showDismissible(why, Tone::Warning); });
}

void MainWindow::goTo(const Place &place)
{
    QWidget *page = m_sessions;
    switch (place.kind) {
    case Place::Heading:
        return;
    case Place::AddHost:
        editHost({});
        return;
    case Place::Sessions:
    case Place::Host:
        m_sessions->showHost(place.key.host);
        break;
    case Place::Alerts:
    case Place::Summary:
    case Place::Usage:
        page = operatorPage(place.kind);
        break;
    case Place::Activity:
        if (!m_activity) {
            m_activity = new ActivityView(m_live, std::nullopt);
            m_pages->addWidget(m_activity);
            connect(m_activity, &ActivityView::openRequested, this, &MainWindow::openSession);
            connect(m_activity, &ActivityView::reviewRequested, this, &MainWindow::openRecord);
        }
        page = m_activity;
        break;
    case Place::Approvals:
        if (!m_approvals) {
            m_approvals = new ApprovalsPage(m_live);
            m_pages->addWidget(m_approvals);
            connect(m_approvals, &ApprovalsPage::rulesRequested, this, &MainWindow::showPermissions);
        }
        page = m_approvals;
        break;
    case Place::Policy:
        if (!m_policy) {
            m_policy = new PolicyPage(m_live);
            m_pages->addWidget(m_policy);
            connect(m_policy, &PolicyPage::editedHostChanged, &m_refreshing, &Throttle::hurry);
            connect(m_policy, &PolicyPage::addHostRequested, this, [this] { editHost({}); });
        }
        m_policy->showHost(m_here.key.host);
        page = m_policy;
        break;
    case Place::Session:
        page = pageOf(place.key);
        break;
    }
    m_here = place;
    m_hasMoved = true;
    m_pages->setCurrentWidget(page);
    page->setFocus();
    showHostBand();
    showTeamNotice();
    m_refreshing.hurry();
}

SessionPage *MainWindow::pageOf(const SessionKey &key) const
{
    const auto found = std::ranges::find(m_open, key, &SessionPage::key);
    return found == m_open.end() ? nullptr : *found;
}

SessionPage *MainWindow::addPage(const SessionKey &key, const std::string &name)
{
    SessionPage *page = m_open.emplace_back(new SessionPage(m_live, key, name));
    m_pages->addWidget(page);
    connect(page, &SessionPage::closeRequested, this, [this, key] { closeSession(key); });
    connect(page, &SessionPage::openRequested, this, &MainWindow::openSession);
    connect(page, &SessionPage::forked, this,
            [this](const SessionKey &fork) { m_finder.await(fork, SessionPage::Files); });
    connect(page, &SessionPage::approvalsRequested, this, [this] { goTo({Place::Approvals}); });
    return page;
}

void MainWindow::reopenPages()
{
    for (const OpenPage &remembered : m_pageMemory.takeDue()) {
        if (pageOf(remembered.key))
            continue;
        addPage(remembered.key)->selectTab(static_cast<SessionPage::Tab>(remembered.tab));
        if (remembered.isShown && !m_hasMoved && !QApplication::activeModalWidget())
            goTo({Place::Session, remembered.key});
    }
}

void MainWindow::openSession(const SessionKey &key)
{
    if (!pageOf(key)) {
        const SessionRow *row = m_live.row(key);
        if (!row)
            return;
        addPage(key)->selectTab(row->work && row->work->agentTerminal() ? SessionPage::Terminal
                                                                        : SessionPage::Overview);
    }
    goTo({Place::Session, key});
}

/// Opens the page of a session that is gone, at what Sandpiper has kept of its work.
void MainWindow::openRecord(const SessionKey &key, const std::string &name)
{
    (pageOf(key) ? pageOf(key) : addPage(key, name))->selectTab(SessionPage::Changes);
    goTo({Place::Session, key});
}

void MainWindow::closeSession(const SessionKey &key)
{
    SessionPage *page = pageOf(key);
    if (!page)
        return;
    const auto discard = [this, page] {
        std::erase(m_open, page);
        if (page == m_pages->currentWidget())
            goTo({Place::Sessions});
        page->deleteLater();
        refresh();
    };
    if (const QStringList losses = page->losses(); !losses.isEmpty())
        askToConfirm(this, tr("Close this page?"), firstFew(losses), tr("Close page"), discard);
    else
        discard();
}

void MainWindow::closeEvent(QCloseEvent *event)
{
    QStringList losses;
    for (const SessionPage *page : m_open)
        losses << page->losses();
    if (m_policy && m_policy->hasDrafts())
        losses << tr("Changes to a policy, rules or a profile have not been applied, and would be lost.");
    if (losses.isEmpty() && !mustExplainRecorder())
        return;
    event->ignore();
    if (losses.isEmpty())
        quitAfterExplaining();
    else
        askToConfirm(this, tr("Quit Sandpiper?"), firstFew(losses), tr("Quit"), [this] { quitAfterExplaining(); });
}

bool MainWindow::mustExplainRecorder() const
{
    const std::optional<RecorderStatus> &recorder = m_live.recorder();
    return recorder && recorder->isDetached && !m_memory.settings().knowsOfRecorder && !m_live.fleet().isReadOnly();
}

void MainWindow::quitAfterExplaining()
{
    if (!mustExplainRecorder()) {
        QCoreApplication::exit();
        return;
    }
    auto *dialog = new FirstQuitDialog(m_live, this);
    connect(dialog, &QDialog::accepted, this, [this] {
        m_memory.edit().knowsOfRecorder = true;
        QCoreApplication::exit();
    });
    dialog->open();
}

void MainWindow::editHost(const std::string &name)
{
    if (m_live.fleet().isReadOnly()) {
        m_notice->showDismissible(tr("Hosts cannot be changed: Sandpiper was opened read-only."), Tone::Warning);
        return;
    }
    const HostStatus *host = m_live.host(name);
    auto *dialog = new HostDialog(m_live, host ? std::optional(host->entry) : std::nullopt, this);
    dialog->open();
}

void MainWindow::showSidebarMenu(const Place &place, const QPoint &onScreen)
{
    if (place.kind != Place::Host && place.kind != Place::Session)
        return;
    QMenu *menu = makeMenu(this);
    if (place.kind == Place::Host) {
        menu->addAction(tr("Edit host…"), this, [this, place] { editHost(place.key.host); });
        addToolsTo(*menu, m_live, place.key.host, this);
    } else {
        menu->addAction(tr("Close page"), this, [this, place] { closeSession(place.key); });
    }
    menu->popup(onScreen);
}

void MainWindow::showCommands()
{
    const auto onTable = [this](void (*action)(SessionsTable &)) {
        return [this, action] {
            if (m_pages->currentWidget() != m_sessions)
                goTo({Place::Sessions});
            action(m_sessions->table());
        };
    };
    std::vector<CommandPalette::Entry> entries = {
        {tr("Go to Sessions"), [this] { goTo({Place::Sessions}); }, window_keys::sessions},
        {tr("Go to Activity"), [this] { goTo({Place::Activity}); }},
        {tr("Go to Approvals"), [this] { goTo({Place::Approvals}); }},
        {tr("Go to Alerts"), [this] { goTo({Place::Alerts}); }},
        {tr("Go to Summary: since you last looked"), [this] { goTo({Place::Summary}); }},
        {tr("Go to Usage"), [this] { goTo({Place::Usage}); }},
        {tr("Go to Policy"), [this] { goTo({Place::Policy}); }},
        {tr("Edit permission rules"), [this] { showPermissions(); }},
        {tr("Edit profiles"),
         [this] {
             goTo({Place::Policy});
             m_policy->showProfiles();
         }},
        {tr("Run an agent…"), [this] { m_sessions->askToRunAgent(); }, window_keys::runAgent},
        {tr("New sandbox…"), [this] { m_sessions->askForNewSandbox(); }, window_keys::newSandbox},
        {tr("Add a host…"), [this] { editHost({}); }},
        {tr("Follow your team's recorder…"), [this] { (new TeamDialog(m_live, m_team, this))->open(); }},
        {tr("Export hosts and profiles for a colleague…"), [this] { SetupDialog::askToExport(m_live, this); }},
        {tr("Import hosts and profiles…"), [this] { SetupDialog::askToImport(m_live, this); }},
        {tr("Send alerts to a webhook or a command…"), [this] { (new AlertTargetsDialog(m_live, this))->open(); }},
        {tr("Group sessions by host"), onTable([](SessionsTable &table) { table.groupBy(SessionColumn::Host); })},
        {tr("Group sessions by tenant"), onTable([](SessionsTable &table) { table.groupBy(SessionColumn::Tenant); })},
        {tr("Ungroup sessions"), onTable([](SessionsTable &table) { table.groupBy(std::nullopt); })},
        {tr("Compact rows"), onTable([](SessionsTable &table) { table.setCompact(true); })},
        {tr("Roomy rows"), onTable([](SessionsTable &table) { table.setCompact(false); })},
        {tr("Search the sessions' files…"), [this] { m_sessions->askToSearchFiles(); }},
        {tr("Export the table as CSV…"), onTable([](SessionsTable &table) { table.askWhereToExport(); })},
        {tr("Settings: theme, alerts, recording…"), [this] { showSettings(); }, window_keys::settings},
        {tr("Keyboard shortcuts"), [this] { (new ShortcutSheet(this))->open(); }, window_keys::sheet},
    };
    for (const auto &[key, row] : m_live.rows())
        entries.push_back(
            {tr("Open %1").arg(shown(row.info.address())), [this, chosen = key] { openSession(chosen); }});
    for (const HostStatus &host : m_live.hosts()) {
        const std::string name = host.entry.config.name;
        entries.push_back(
            {tr("Show host %1").arg(shown(host.entry.title)), [this, name] { goTo({Place::Host, {name}}); }});
        entries.push_back({tr("Edit host %1…").arg(shown(host.entry.title)), [this, name] { editHost(name); }});
        for (const HostTool &tool : toolsFor(m_live, name, this))
            entries.push_back({tool.titleWithHost, tool.open});
    }
    entries.push_back({tr("Theme: light"), [this] { m_theme.choose(Theme::Choice::Light); }});
    entries.push_back({tr("Theme: dark"), [this] { m_theme.choose(Theme::Choice::Dark); }});
    entries.push_back({tr("Theme: follow the desktop"), [this] { m_theme.choose(Theme::Choice::FollowDesktop); }});
    (new CommandPalette(std::move(entries), this))->show();
}

void MainWindow::refresh()
{
    if (m_here.kind == Place::Host && !m_live.host(m_here.key.host))
        goTo({Place::Sessions});
    reopenPages();
    m_pageMemory.remember(m_open, m_pages->currentWidget());
    m_sidebar->setItems(sidebarItemsFor(m_live, m_open, m_sessions->showsAllContainers()), m_here);

    showHostBand();

    const auto liveCount = std::ranges::count(m_live.hosts(), HostHealth::Live, &HostStatus::health);
    m_health->setText(tr("%1 of %2 hosts live").arg(liveCount).arg(m_live.hosts().size()));

    std::set<SessionKey> onScreen;
    if (!isMinimized() && m_here.kind == Place::Session)
        onScreen = {m_here.key};
    else if (!isMinimized() && m_pages->currentWidget() == m_sessions)
        onScreen = m_sessions->table().onScreen();
    m_live.setInterest(std::move(onScreen));
}

void MainWindow::showProblems()
{
    QStringList lines;
    for (const Error &problem : m_live.problems())
        lines << shown(problem);
    m_problems->showDismissible(lines.join('\n'), Tone::Bad);
}

} // namespace sandpiper
