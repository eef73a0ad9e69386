#include "views/sessions/sessions_page.h"

#include "core/gate/permission_manager.h"
#include "views/changes/bulk_export_dialog.h"
#include "views/hosts/host_tools.h"
#include "views/operations/fleet_search_dialog.h"
#include "views/sessions/new_sandbox_dialog.h"
#include "views/sessions/open_by_id_dialog.h"
#include "views/sessions/run_agent_dialog.h"
#include "views/sessions/sessions_delegate.h"
#include "views/sessions/welcome.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QMenu>
#include <QToolButton>

#include <algorithm>

namespace sandpiper {
namespace {

enum ScopeChoice { AgentSandboxes, AllContainers };

} // namespace

SessionsPage::SessionsPage(LiveFleet &live, LayoutMemory &memory, SummarySource &summary)
    : m_live(live)
    , m_memory(memory)
    , m_report(new Banner("report"))
    , m_table(live, memory, m_report)
    , m_title(new ElidedLabel("title"))
    , m_address(new ElidedLabel("muted"))
    , m_editHost(makeButton("editHost", tr("Edit host…")))
    , m_hostTools(makeIconButton("more", tr("More actions for this host")))
    , m_filter(new FilterField(live))
    , m_scope(makeChoice("scope", tr("Which containers to show")))
    , m_new(makeButton("newSandbox", tr("New sandbox")))
    , m_run(makeButton("runAgent", tr("Run an agent"), "primary"))
    , m_strip(new SummaryStrip(summary))
    , m_tabs(new SessionTabs)
    , m_drift(new DriftNotices(live))
    , m_hostNotices(new HostNotices(live))
    , m_filterProblem(new Banner("filterProblem"))
    , m_pane(new StatePane("sessionsPane", m_table.view()))
    , m_actions(new SessionActions(live, m_report, this))
    , m_footer(new SessionsFooter(m_table, *m_actions))
    , m_refreshing(Throttle::fleetWide, [this] { refresh(); })
    , m_creating(live.workers())
{
    buildLayout();
    QTableView *view = m_table.view();
    view->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(view, &QWidget::customContextMenuRequested, this, &SessionsPage::showMenu);
    connect(view, &QTableView::activated, this, [this](const QModelIndex &index) {
        if (const SessionRow *row = m_table.sessions().sessionAt(index.row()))
            Q_EMIT openRequested(row->info.key());
    });
    addRowKeys();
    addShortcut(this, QKeySequence::Find, [this] { m_filter->setFocus(Qt::ShortcutFocusReason); });

    connect(m_filter, &QLineEdit::textChanged, this, &SessionsPage::applyFilter);
    connect(m_filter, &QLineEdit::returnPressed, view, qOverload<>(&QWidget::setFocus));
    connect(m_scope, &QComboBox::currentIndexChanged, this, &SessionsPage::applyFilter);
    connect(m_scope, &QComboBox::currentIndexChanged, this, [this] {
        m_memory.edit().showsAllContainers = showsAllContainers();
        Q_EMIT scopeChanged();
    });
    if (memory.settings().showsAllContainers)
        m_scope->setCurrentIndex(AllContainers);
    connect(m_new, &QPushButton::clicked, this, &SessionsPage::askForNewSandbox);
    connect(m_run, &QPushButton::clicked, this, &SessionsPage::askToRunAgent);
    connect(m_footer, &SessionsFooter::findClosedRequested, this, [this] {
        auto *dialog = new OpenByIdDialog(m_live, hostName(), this);
        connect(dialog, &OpenByIdDialog::found, this, &SessionsPage::found);
        dialog->open();
    });
    connect(m_editHost, &QPushButton::clicked, this, [this] { Q_EMIT editHostRequested(hostName()); });
    connect(m_hostTools, &QToolButton::clicked, this, [this] {
        QMenu *menu = makeMenu(this);
        addToolsTo(*menu, m_live, hostName(), this);
        menu->addAction(tr("Search its files…"), this, [this] {
            m_table.view()->clearSelection();
            askToSearchFiles();
        });
        popUpBelow(menu, m_hostTools);
    });
    connect(m_strip, &SummaryStrip::chosen, this, &SessionsPage::summaryRequested);
    connect(m_tabs, &SessionTabs::changed, this, &SessionsPage::applyFilter);
    connect(m_tabs, &SessionTabs::alertsRequested, this, &SessionsPage::alertsRequested);
    connect(m_table.delegate(), &SessionsDelegate::answered, this, &SessionsPage::answer);
    connect(m_footer, &SessionsFooter::reviewRequested, this, [this] { openTab(SessionPage::Changes); });
    connect(m_footer, &SessionsFooter::terminalRequested, this, [this] { openTab(SessionPage::Terminal); });
    connect(m_filter, &FilterField::failed, this,
            [this](const QString &why) { m_report->showDismissible(why, Tone::Bad); });
    connect(&live, &LiveFleet::alertsUpdated, &m_refreshing, &Throttle::request);

    connect(&live, &LiveFleet::rowsUpdated, this, &SessionsPage::followRows);
    connect(&m_table.sessions(), &SessionsModel::judged, this, &SessionsPage::followRows);
    connect(&live, &LiveFleet::rowsLeft, this, &SessionsPage::followRows);
    connect(&live, &LiveFleet::hostsUpdated, &m_refreshing, &Throttle::request);
    connect(view->selectionModel(), &QItemSelectionModel::selectionChanged, &m_refreshing, &Throttle::hurry);
    m_clock.callOnTimeout(this, &SessionsPage::tick);
    m_clock.start(1s);
}

void SessionsPage::buildLayout()
{
    m_scope->addItems({tr("Agent sandboxes"), tr("All containers")});
    m_filter->setMinimumWidth(130);
    m_filter->setMaximumWidth(340);
    m_hostTools->setObjectName("hostTools");

    QBoxLayout *header =
        makeToolbar({m_title, m_address, m_editHost, m_hostTools, Stretch(), m_filter, m_scope, m_new, m_run});
    header->setStretchFactor(m_filter, 100);
    setLayout(makeColumn(
        {header, m_strip, m_tabs, m_hostNotices, m_drift, m_filterProblem, m_report, Grow{m_pane}, m_footer}));
    setFocusProxy(m_pane);
}

/// A single key is easily hit by accident, so one that changes a session always asks first.
void SessionsPage::addRowKeys()
{
    QTableView *view = m_table.view();
    for (const auto &[key, tab] : {std::pair(Qt::Key_T, SessionPage::Terminal),
                                   {Qt::Key_R, SessionPage::Changes},
                                   {Qt::Key_F, SessionPage::Files},
                                   {Qt::Key_H, SessionPage::Activity},
                                   {Qt::Key_L, SessionPage::Logs}})
        addShortcut(view, key, [this, wanted = tab] { openTab(wanted); });
    for (const auto &[key, action] : {std::pair(Qt::Key_S, Ability::Stop),
                                      {Qt::Key_P, Ability::Pause},
                                      {Qt::Key_W, Ability::Start},
                                      {Qt::Key_Delete, Ability::Remove}})
        addShortcut(view, key, [this, wanted = action] {
            m_actions->perform(wanted, m_table.selected(), SessionActions::Preview::Always);
        });
    addShortcut(view, Qt::Key_Q, [this] { m_actions->askToQuarantine(m_table.selected()); });
    addShortcut(view, Qt::Key_A, [this] { Q_EMIT approvalsRequested(); });
    addShortcut(view, Qt::Key_G, [this] { askToSearchFiles(); });
    addShortcut(view, Qt::Key_Slash, [this] { m_filter->setFocus(Qt::ShortcutFocusReason); });
}

void SessionsPage::openTab(SessionPage::Tab tab)
{
    if (const std::vector<SessionKey> keys = m_table.selected(); keys.size() == 1)
        Q_EMIT tabRequested(keys.front(), tab);
}

void SessionsPage::answer(const Approval &approval, std::optional<Answer> given)
{
    if (!given) {
        Q_EMIT approvalsRequested();
        return;
    }
    const auto send = [&fleet = m_live.fleet(), approval, reply = *given](const Call &call) {
        return PermissionManager(fleet).answer(approval, reply, call);
    };
    m_answering.remove_if([](const Job &job) { return !job.isRunning(); });
    m_answering.emplace_back(m_live.workers()).start(approval.host, send, [this](const Result<void> &sent) {
        m_report->showDismissible(problemIn(sent), Tone::Bad);
        m_live.refresh();
    });
}

void SessionsPage::askToSearchFiles()
{
    std::vector<const SessionRow *> rows = m_table.selectedRows();
    if (rows.empty())
        rows = m_table.sessions().sessions();
    std::vector<SessionKey> keys;
    std::ranges::transform(rows, std::back_inserter(keys), &SessionInfo::key, &SessionRow::info);
    auto *dialog = new FleetSearchDialog(m_live, std::move(keys), this);
    connect(dialog, &FleetSearchDialog::matchOpened, this, &SessionsPage::fileRequested);
    dialog->open();
}

bool SessionsPage::showsAllContainers() const
{
    return m_scope->currentIndex() == AllContainers;
}

void SessionsPage::showHost(const std::string &name)
{
    SessionsModel::Choice choice = m_table.sessions().choice();
    choice.host = name;
    m_table.sessions().choose(std::move(choice));
    refresh();
}

void SessionsPage::askForNewSandbox()
{
    if (NewSandboxDialog::eligibleHosts(m_live).empty())
        return;
    auto *dialog = new NewSandboxDialog(m_live, hostName(), this);
    connect(dialog, &NewSandboxDialog::created, this, &SessionsPage::created);
    dialog->open();
}

void SessionsPage::askToRunAgent()
{
    if (RunAgentDialog::eligibleHosts(m_live).empty())
        return;
    auto *dialog = new RunAgentDialog(m_live, m_memory, hostName(), this);
    connect(dialog, &RunAgentDialog::started, this, &SessionsPage::created);
    dialog->open();
}

void SessionsPage::showEvent(QShowEvent *)
{
    tick();
    refresh();
}

/// A filter that cannot be read leaves the last good one in force.
void SessionsPage::applyFilter()
{
    // The clear button is enabled only once there is text, because finding the button's icon would slow the start.
    m_filter->setClearButtonEnabled(true);
    const Result<SessionFilter> filter =
        SessionFilter::parse(m_filter->text().toStdString(), m_live.preferences().savedFilters);
    m_filterProblem->showMessage(problemIn(filter), Tone::Warning);
    m_table.sessions().choose(
        {hostName(), showsAllContainers(), filter.value_or(m_table.sessions().choice().filter), m_tabs->current()});
    m_table.sessions().unfoldAll();
    refresh();
}

/// Totals can wait a moment, but not the change between an empty page and a table.
void SessionsPage::followRows()
{
    if (m_table.view()->isVisible() == (m_table.sessions().sessionCount() > 0))
        m_refreshing.request();
    else
        m_refreshing.hurry();
}

void SessionsPage::tick()
{
    if (!isVisible() || window()->isMinimized())
        return;
    if (m_table.sessions().choice().filter.dependsOnTime() && !m_table.sessions().isJudging())
        m_table.sessions().choose(m_table.sessions().choice());
    m_table.view()->viewport()->update();
    m_refreshing.request();
}

void SessionsPage::refresh()
{
    if (!isVisible() || window()->isMinimized() || m_table.sessions().isJudging())
        return;
    const HostStatus *only = m_live.host(hostName());
    const Census::Count count = m_live.census().of(hostName());
    const size_t inScope = count.shown(showsAllContainers());
    const size_t otherContainers = count.shown(true) - inScope;

    m_table.sessions().addUpGroups();
    m_tabs->showCounts(m_table.sessions(), m_live.rowlessAlerts(hostName()));
    m_table.columns().useColumnsFor(only && only->capacity ? ColumnLayout::Subject::Service
                                                           : ColumnLayout::Subject::Sessions);
    showCapacity();
    showHostState();
    m_footer->refresh(inScope - m_table.sessions().countOf(SessionsModel::All), otherContainers);

    const bool welcomes = !only && Welcome::isDue(m_live) && !m_creating.isRunning();
    showWelcome(welcomes);
    m_strip->setVisible(!only && !welcomes && !m_live.hosts().empty());
    if (m_table.sessions().sessionCount() > 0)
        m_pane->showContents();
    else if (!m_creating.isRunning())
        showEmptyState(inScope, otherContainers);
}

void SessionsPage::showCapacity()
{
    const HostStatus *only = m_live.host(hostName());
    const std::optional<Capacity> capacity = only ? only->capacity : std::nullopt;
    if (capacity && !m_cards) {
        m_cards = new CapacityCards;
        qobject_cast<QBoxLayout *>(layout())->insertWidget(layout()->indexOf(m_tabs), m_cards);
        connect(m_cards, &CapacityCards::filterRequested, this, [this](const QString &filter) {
            m_tabs->choose(SessionsModel::All);
            m_filter->setText(m_filter->text() == filter ? QString() : filter);
        });
    }
    if (m_cards)
        m_cards->setVisible(capacity.has_value());
    if (!capacity)
        return;

    std::vector<const SessionRow *> rows;
    for (auto place = m_live.rows().lower_bound({hostName(), {}});
         place != m_live.rows().end() && place->first.host == hostName(); ++place)
        rows.push_back(&place->second);
    m_cards->showUseOf(*capacity, rows);
    if (only->health != HostHealth::Live)
        m_cards->showUnknown();
}

void SessionsPage::showWelcome(bool isDue)
{
    if (isDue && !m_welcome) {
        m_welcome = new Welcome;
        qobject_cast<QBoxLayout *>(layout())->addWidget(m_welcome, 1);
        connect(m_welcome, &Welcome::sandboxRequested, this, &SessionsPage::createAtOnce);
        connect(m_welcome, &Welcome::agentRequested, this, &SessionsPage::askToRunAgent);
        connect(m_welcome, &Welcome::hostRequested, this, [this] { Q_EMIT editHostRequested({}); });
    }
    if (!m_welcome)
        return;

    QWidget *coming = isDue ? static_cast<QWidget *>(m_welcome) : m_pane;
    QWidget *going = isDue ? static_cast<QWidget *>(m_pane) : m_welcome;
    m_welcome->showHosts(m_live.hosts());
    coming->show();
    setFocusProxy(coming);
    if (going->isAncestorOf(window()->focusWidget()))
        coming->setFocus();
    going->hide();
    m_tabs->setVisible(!isDue);
    m_footer->setVisible(!isDue);
}

void SessionsPage::showHostState()
{
    const HostStatus *only = m_live.host(hostName());
    m_title->setLine(only ? shown(only->entry.title) : tr("Sessions"));
    // In a narrow window the address gives way first.
    m_title->setMinimumWidth(std::min(m_title->sizeHint().width(), 160));
    m_address->setVisible(only != nullptr);
    m_editHost->setVisible(only != nullptr);
    m_hostTools->setVisible(only != nullptr);
    const bool isService = only && only->capacity;
    m_scope->setVisible(!isService);
    m_footer->offerToFindClosed(isService);
    if (only) {
        QStringList facts = {shown(only->entry.config.url), shown(only->entry.source),
                             only->writable ? "" : tr("read-only")};
        facts.removeAll({});
        m_address->setLine(facts.join(" · "));
    }
    const bool canCreate = !NewSandboxDialog::eligibleHosts(m_live).empty();
    setAvailable(m_new, canCreate ? QString() : tr("Every host that can create sandboxes is read-only or offline."));
    const std::vector<std::string> runners = RunAgentDialog::eligibleHosts(m_live);
    setOffered(m_run, !only || std::ranges::count(runners, hostName()) > 0);
    setAvailable(m_run, runners.empty() ? tr("Every host on this computer is read-only or offline.") : QString());

    const bool paneSaysOutage = only && m_table.sessions().rowCount() == 0 && m_filter->text().isEmpty();
    m_hostNotices->showFor(hostName(), paneSaysOutage ? HostNotices::Outages::Omit : HostNotices::Outages::Name);
    m_drift->showFor(hostName());
}

void SessionsPage::showEmptyState(size_t inScope, size_t otherContainers)
{
    const HostStatus *only = m_live.host(hostName());
    const auto isConnecting = [only](const HostStatus &host) {
        return host.health == HostHealth::Connecting && (!only || &host == only);
    };
    const std::vector<std::string> eligible = NewSandboxDialog::eligibleHosts(m_live);
    const bool offersLocal = hostName().empty() || hostName() == localHostName;
    const bool canCreate = std::ranges::count(eligible, offersLocal ? localHostName : hostName()) > 0;

    if (m_table.sessions().countOf(SessionsModel::All) > 0) {
        m_pane->showMessage(m_tabs->current() == SessionsModel::Attention ? tr("No session needs attention")
                                                                          : tr("No sessions here"),
                            {}, {tr("Show all"), [this] { m_tabs->choose(SessionsModel::All); }});
    } else if (inScope > 0) {
        m_pane->showMessage(m_filterProblem->isHidden() ? tr("No sessions match the filter")
                                                        : tr("The filter is not valid"),
                            {}, {tr("Clear the filter"), [this] { m_filter->clear(); }});
    } else if (only && only->problem) {
        m_pane->showError(*only->problem, m_hostNotices->offerToReconnect());
    } else if (m_live.hosts().empty() || std::ranges::any_of(m_live.hosts(), isConnecting)) {
        m_pane->showMessage(tr("Looking for sessions…"));
    } else if (otherContainers > 0) {
        m_pane->showMessage(tr("No agent sandboxes"),
                            tr("Hidden here: %n container(s) that no known agent started.", nullptr, otherContainers),
                            {tr("Show all containers"), [this] { m_scope->setCurrentIndex(AllContainers); }});
    } else if (canCreate && offersLocal) {
        m_pane->showMessage(tr("No sandboxes yet"),
                            tr("Sandboxes that agents start appear here automatically. Or create one now on this "
                               "computer: it needs no engine, no image and no root."),
                            {tr("Create a sandbox"), [this] { createAtOnce(); }});
    } else {
        m_pane->showMessage(tr("No sessions"), tr("Sessions appear here as soon as they are created."),
                            {canCreate ? tr("New sandbox…") : QString(), [this] { askForNewSandbox(); }});
    }
}

void SessionsPage::showMenu(const QPoint &place)
{
    const std::vector<SessionKey> keys = m_table.selected();
    if (keys.empty())
        return;
    QStringList addresses;
    for (const SessionKey &key : keys)
        addresses << shown(m_live.row(key)->info.address());

    QMenu *menu = makeMenu(this);
    if (keys.size() == 1) {
        menu->addAction(tr("Open\tEnter"), this, [this, key = keys.front()] { Q_EMIT openRequested(key); });
        menu->addAction(tr("Review\tR"), this, [this] { openTab(SessionPage::Changes); });
        menu->addAction(Theme::icon("command"), tr("Terminal\tT"), this, [this] { openTab(SessionPage::Terminal); });
        menu->addAction(Theme::icon("branch"), tr("Fork…"), this,
                        [this, key = keys.front()] { Q_EMIT forkRequested(key); })
            ->setEnabled(!m_live.fleet().isReadOnly());
    }
    menu->addAction(Theme::icon("search"), tr("Search files…\tG"), this, &SessionsPage::askToSearchFiles);
    menu->addAction(tr("Copy address"), this,
                    [addresses] { QApplication::clipboard()->setText(addresses.join('\n')); });
    menu->addAction(tr("Copy rows"), &m_table, &SessionsTable::copyRows);
    menu->addAction(tr("Export files…"), this, [this, keys] { askToExport(m_live, keys, this); });
    menu->addSeparator();
    m_actions->addIncidentActions(*menu, keys);
    menu->addSeparator();
    m_actions->fillMenu(*menu, keys);
    menu->popup(m_table.view()->viewport()->mapToGlobal(place));
}

void SessionsPage::createAtOnce()
{
    const std::string local(localHostName);
    showWelcome(false);
    m_pane->showMessage(tr("Creating a sandbox…"));
    m_creating.start(
        local,
        [host = m_live.fleet().host(local),
         profiles = m_live.fleet().profiles()](const Call &call) -> Result<NewSession> {
            const Profile usual = SP_TRY(profiles.load(ProfileStore::usualName));
            return SP_TRY(host)->create({.profile = usual}, call);
        },
        [this](const Result<NewSession> &made) {
            const QString problem = made ? NewSandboxDialog::shortfallsOf(*made) : shown(made.error());
            if (problem.isEmpty())
                Q_EMIT created(made->info.key());
            else
                m_report->showDismissible(problem, Tone::Bad);
            refresh();
        });
}

} // namespace sandpiper
