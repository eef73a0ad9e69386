#include "views/workspace/overview_tab.h"

#include "core/base/secrets/masking.h"
#include "core/base/secrets/secret_signs.h"
#include "core/base/text.h"
#include "core/store/usage_history.h"
#include "views/workspace/agent_section.h"
#include "views/workspace/ports_section.h"
#include "views/workspace/work_section.h"

#include <QComboBox>
#include <QRegularExpression>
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
    if (const auto &container = info.container.info)
        add(OverviewTab::tr("Container"), container->address());
    add(OverviewTab::tr("Runtime"), info.runtime);
    add(OverviewTab::tr("Tenant"), info.tenant);
    add(OverviewTab::tr("Work directory"), info.workDir);
    add(OverviewTab::tr("Created"), timeOrNothing(info.createdAt));
    add(info.state == SessionState::Hibernated ? OverviewTab::tr("Hibernated since") : OverviewTab::tr("Last used"),
        timeOrNothing(info.idleTimer.lastActive));
    add(info.traits->expires ? OverviewTab::tr("Expires") : OverviewTab::tr("Idle timeout at"),
        timeOrNothing(info.idleTimer.endsAt));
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

/// A variable with a harmless name may hold a secret too, so any word that mixes letters and digits counts as one.
bool couldBeSecret(const Fact &variable)
{
    static const QRegularExpression token(
        "(?=[[:alnum:]]*[0-9])(?=[[:alnum:]]*[[:alpha:]])[[:alnum:]]{6,}|[[:alnum:]]{20,}");
    const std::string assignment = variable.name + "=" + variable.value;
    const bool isPlace = variable.name == "HOSTNAME" || variable.value.starts_with('/');
    return !variable.value.empty()
           && (isSecretName(variable.name) || maskSecrets(assignment) != assignment
               || (!isPlace && shown(variable.value).contains(token)));
}

FactRows environmentRows(const std::vector<Fact> &variables, bool revealed)
{
    FactRows rows;
    for (const Fact &variable : variables) {
        const bool open = revealed || !couldBeSecret(variable);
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
    , m_processes(new ProcessSection(live, SessionTab::key()))
    , m_span(makeChoice("chartSpan", tr("How far back the charts go")))
    , m_describing(live.workers())
    , m_readingHistory(live.workers())
{
    m_reveal->setCheckable(true);
    for (const auto &[title, minutes] :
         {std::pair(tr("Last 5 minutes"), 5), {tr("Last hour"), 60}, {tr("Last day"), 1440}})
        m_span->addItem(title, minutes);
    m_policyLimits->hide();
    const SessionRow *row = live.row(SessionTab::key());
    const SessionInfo session = row ? row->info : SessionInfo();
    if (session.createdAt < now() - 10min)
        m_span->setCurrentIndex(1);
    const HostStatus *host = live.host(session.host);
    m_agentTools = new AgentSection(session, host ? host->entry.config.option(token_option::variable).c_str() : "");
    auto *ports = new PortsSection(live, SessionTab::key());
    auto *sheet = new QWidget;
    QBoxLayout *columns = makeRow(
        {makeColumn({new WorkSection(live, SessionTab::key()), m_isolation, m_facts, m_agentTools, m_mounts, Stretch()},
                    {}, 16),
         makeColumn({makeColumn({makeRow({Stretch(), m_span}), m_cpu, m_memory}, {}, 8), m_processes, ports,
                     m_policyLimits, m_environment, Stretch()},
                    {}, 16)},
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
        m_processes->setRevealsSecrets(revealed);
    });
    connect(m_isolation, &IsolationSection::settingsChanged, this, &OverviewTab::sessionChanged);
    connect(&live, &LiveFleet::rowsUpdated, this, &OverviewTab::showCharts);
    connect(m_span, &QComboBox::currentIndexChanged, this, &OverviewTab::readHistory);
    m_clock.callOnTimeout(this, &OverviewTab::readHistory);
    m_clock.start(1min);
}

void OverviewTab::sessionChanged()
{
    showCharts();
    readHistory();
    m_processes->refresh();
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
    for (QWidget *section : std::initializer_list<QWidget *>{m_mounts, m_environment, m_processes})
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
            chart->showRow(*row, m_history, std::chrono::minutes(m_span->currentData().toInt()));
    }
    m_span->setVisible(!m_cpu->isHidden());
}

void OverviewTab::readHistory()
{
    if (!isVisible())
        return;
    const auto read = [&journal = live().fleet().journal(), session = key(),
                       span = std::chrono::minutes(m_span->currentData().toInt())](const Call &) {
        return UsageHistory(journal).stepsOf(session, now() - span, now(), 240);
    };
    m_readingHistory.start({}, read, [this](const Result<std::vector<UsageStep>> &steps) {
        m_history.clear();
        for (const UsageStep &step : steps.value_or(std::vector<UsageStep>()))
            m_history.push_back({step.at, step.cpuPercent, step.peakMemoryBytes});
        showCharts();
    });
}

} // namespace sandpiper
