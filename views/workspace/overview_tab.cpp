#include "views/workspace/overview_tab.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "views/workspace/agent_section.h"
#include "views/workspace/ports_section.h"
#include "views/workspace/work_section.h"

#include <QScrollArea>

namespace sandpiper {
namespace {

using FactRows = std::vector<std::vector<Cell>>;

FactRows factRows(const SessionInfo &info, const std::vector<Fact> &more, bool revealed)
{
    const auto timeOrNothing = [](std::optional<Timestamp> time) { return time ? formatLocal(*time) : ""; };
    std::vector<Fact> facts;
    const auto add = [&facts](const QString &name, const std::string &value) {
        facts.push_back({name.toStdString(), value});
    };
    add(OverviewTab::tr("Address"), info.address());
    add(OverviewTab::tr("Id"), info.id == info.name ? "" : info.id);
    add(OverviewTab::tr("Started by"), info.tool);
    add(OverviewTab::tr("Runtime"), info.runtime);
    add(OverviewTab::tr("Tenant"), info.tenant);
    add(OverviewTab::tr("Work directory"), info.workDir);
    add(OverviewTab::tr("Created"), timeOrNothing(info.createdAt));
    add(info.state == SessionState::Hibernated ? OverviewTab::tr("Hibernated since") : OverviewTab::tr("Last used"),
        timeOrNothing(info.idleTimer.lastActive));
    add(OverviewTab::tr("Idle timeout at"), timeOrNothing(info.idleTimer.endsAt));
    if (info.state == SessionState::Closed)
        add(OverviewTab::tr("Seen closed"), timeOrNothing(info.stateSince));
    else
        add(info.state == SessionState::Stopped ? OverviewTab::tr("Stopped") : OverviewTab::tr("Started"),
            timeOrNothing(info.stateSince));
    facts.insert(facts.end(), more.begin(), more.end());

    FactRows rows;
    for (const Fact &fact : facts) {
        if (!fact.value.empty())
            rows.push_back(
                {{shown(fact.name), {}, Tone::Muted}, {shown(revealed ? fact.value : maskSecrets(fact.value))}});
    }
    return rows;
}

FactRows mountRows(const std::vector<Mount> &mounts)
{
    FactRows rows;
    for (const Mount &mount : mounts) {
        const QString access = mount.writable ? OverviewTab::tr("%1, writable") : OverviewTab::tr("%1, read-only");
        rows.push_back({{shown(mount.target), {}, Tone::Plain, true},
                        {access.arg(shown(mount.kind)), {}, Tone::Muted},
                        {shown(mount.source), {}, Tone::Muted, true}});
    }
    return rows;
}

/// Any variable may hold a secret, so only those known to be harmless are shown unasked.
FactRows environmentRows(const std::vector<Fact> &variables, bool revealed)
{
    static const std::set<std::string> harmless = {"HOME",  "HOSTNAME", "LANG", "LC_ALL", "PATH",
                                                   "SHELL", "TERM",     "TZ",   "USER"};
    FactRows rows;
    for (const Fact &variable : variables) {
        const bool open = revealed || harmless.contains(variable.name);
        rows.push_back({{shown(variable.name), {}, Tone::Muted, true},
                        {shown(open ? variable.value : secretMask), {}, Tone::Plain, true}});
    }
    return rows;
}

} // namespace

OverviewTab::OverviewTab(LiveFleet &live, SessionKey key)
    : SessionTab(live, std::move(key))
    , m_problem(new Banner("overviewProblem"))
    , m_cpu(new UsageChart(Measure::Cpu))
    , m_memory(new UsageChart(Measure::Memory))
    , m_reveal(makeButton("reveal", tr("Reveal secrets")))
    , m_isolation(new IsolationSection(live, SessionTab::key()))
    , m_facts(new FactSection("facts", tr("Facts"), {150}))
    , m_policyLimits(new FactSection("ceilings", tr("Current limits of its runtime"), {150}))
    , m_mounts(new FactSection("mounts", tr("Mounts"), {170, 130}))
    , m_environment(new FactSection("environment", tr("Environment"), {220}, m_reveal))
    , m_processes(new FactSection("processes", tr("Processes"), {80, 90}))
    , m_describing(live.workers())
    , m_listingProcesses(live.workers())
{
    m_reveal->setCheckable(true);
    m_policyLimits->hide();
    const SessionRow *row = live.row(SessionTab::key());
    const SessionInfo session = row ? row->info : SessionInfo();
    const HostStatus *host = live.host(session.host);
    m_agentTools = new AgentSection(session, host ? host->entry.config.option(token_option::variable).c_str() : "");
    auto *ports = new PortsSection(live, SessionTab::key());
    auto *sheet = new QWidget;
    QBoxLayout *columns = makeRow(
        {makeColumn({m_cpu, new WorkSection(live, SessionTab::key()), m_isolation, m_facts, m_agentTools, Stretch()},
                    {}, 16),
         makeColumn({m_memory, ports, m_policyLimits, m_processes, m_environment, m_mounts, Stretch()}, {}, 16)},
        {pageMargin, 16, pageMargin, pageMargin}, pageMargin);
    columns->setStretch(0, 1);
    columns->setStretch(1, 1);
    sheet->setLayout(columns);
    ports->setVisible(session.abilities.has(Ability::Ports));
    auto *scroller = new QScrollArea;
    scroller->setAccessibleName(tr("Overview"));
    scroller->setWidgetResizable(true);
    scroller->setWidget(sheet);
    setLayout(makeColumn({m_problem, Grow{scroller}}));
    setFocusProxy(scroller);

    connect(m_reveal, &QPushButton::toggled, this, [this](bool revealed) {
        m_reveal->setText(revealed ? tr("Mask secrets") : tr("Reveal secrets"));
        showDetails();
        listProcesses();
    });
    connect(m_isolation, &IsolationSection::settingsChanged, this, &OverviewTab::sessionChanged);
    connect(&live, &LiveFleet::rowsUpdated, this, &OverviewTab::showCharts);
    m_clock.callOnTimeout(this, [this] {
        if (isVisible() && !m_listingProcesses.isRunning())
            listProcesses();
    });
    m_clock.start(3s);
}

void OverviewTab::sessionChanged()
{
    showCharts();
    listProcesses();
    m_agentTools->setVisible(live().row(key()) != nullptr);
    const auto session = live().open(key());
    if (!session) {
        m_isolation->refresh({});
        // What was seen before stays.
        for (FactSection *section : {m_facts, m_mounts, m_environment}) {
            if (m_info.id.empty())
                section->setRows({}, tr("Not known"));
        }
        return;
    }
    m_info = (*session)->info();
    m_describing.start(
        key().host, [open = *session](const Call &call) { return open->details(call); },
        [this](Result<SessionDetails> details) {
            m_details = std::move(details);
            showDetails();
        });
}

void OverviewTab::showDetails()
{
    m_problem->showMessage(problemIn(m_details), Tone::Bad, {tr("Try again"), [this] { sessionChanged(); }});
    const SessionDetails details = m_details.value_or(SessionDetails());
    m_isolation->refresh(details.limits);
    const QString none = m_details ? tr("None") : tr("Not known");
    m_facts->setRows(factRows(m_info, details.facts, m_reveal->isChecked()), none);
    FactRows policyLimits;
    for (const Fact &limit : details.policyLimits)
        policyLimits.push_back({{shown(limit.name), {}, Tone::Muted}, {shown(limit.value)}});
    m_policyLimits->setVisible(!policyLimits.empty());
    m_policyLimits->setRows(std::move(policyLimits), none);
    for (FactSection *section : {m_mounts, m_environment, m_processes})
        section->setVisible(!details.factsOnly);
    m_reveal->setVisible(!details.environment.empty());
    m_mounts->setRows(mountRows(details.mounts), none);
    m_environment->setRows(environmentRows(details.environment, m_reveal->isChecked()), none);
}

void OverviewTab::showCharts()
{
    const SessionRow *row = live().row(key());
    if (row && !m_info.id.empty() && std::exchange(m_info.idleTimer, row->info.idleTimer) != row->info.idleTimer)
        showDetails();
    for (UsageChart *chart : {m_cpu, m_memory}) {
        chart->setVisible(row && row->info.abilities.has(Ability::Usage));
        if (row)
            chart->showRow(*row);
    }
}

void OverviewTab::listProcesses()
{
    const auto list = [session = live().open(key()),
                       revealed = m_reveal->isChecked()](const Call &call) -> Result<std::vector<Process>> {
        std::vector<Process> processes = SP_TRY(SP_TRY(session)->processes(call));
        for (Process &process : processes)
            process.command =
                shortened(revealed ? process.command : maskSecrets(process.command), Journal::maxSummaryLength);
        return processes;
    };
    m_listingProcesses.start(key().host, list, [this](const Result<std::vector<Process>> &processes) {
        FactRows rows;
        for (const Process &process : processes.value_or(std::vector<Process>()))
            rows.push_back({{shown(process.id), {}, Tone::Muted},
                            {shown(process.user), {}, Tone::Muted},
                            {shown(process.command), {}, Tone::Plain, true}});
        m_processes->setRows(std::move(rows), processes ? tr("None") : shown(processes.error().message));
    });
}

} // namespace sandpiper
