#include "views/permissions/dry_run_dialog.h"

#include "core/base/text.h"
#include "views/permissions/permission_words.h"

#include <QHeaderView>
#include <QTableView>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int maxDryRunRows = 10'000;

std::vector<ListModel<DryRunRow>::Column> dryRunColumns()
{
    const auto draftCell = [](const DryRunRow &one) {
        Cell cell = cellOf(one.after.action, shown(one.after.reason));
        cell.text.prepend(one.differs() ? "→ " : "");
        return cell;
    };
    return {{DryRunDialog::tr("Saved"),
             [](const DryRunRow &one) { return cellOf(one.before.action, shown(one.before.reason)); }},
            {DryRunDialog::tr("Draft"), draftCell},
            {DryRunDialog::tr("Times"),
             [](const DryRunRow &one) { return Cell{QString::number(one.times), {}, Tone::Muted}; }},
            {DryRunDialog::tr("Operation"), [](const DryRunRow &one) { return Cell{shown(nameOf(one.operation))}; }},
            {DryRunDialog::tr("Path or command"),
             [](const DryRunRow &one) { return Cell{shown(one.target), {}, Tone::Plain, true}; }},
            {DryRunDialog::tr("Deciding rule"),
             [](const DryRunRow &one) { return Cell{shown(one.after.reason), {}, Tone::Muted}; }}};
}

} // namespace

DryRunDialog::DryRunDialog(LiveFleet &live, const std::string &host, const Ruleset &saved, const Ruleset &draft,
                           QWidget *parent)
    : ToolDialog(tr("Dry run"), {940, 540}, parent)
    , m_model(new ListModel<DryRunRow>(dryRunColumns(), &DryRunRow::target, this))
    , m_summary(makeParagraph({}, "heading"))
    , m_running(live.workers())
{
    setObjectName("dryRunDialog");
    QTableView *table = makeTable("rehearsals", tr("Recorded calls"));
    table->setModel(m_model);
    for (const auto &[column, width] : {std::pair(0, 84), {1, 92}, {2, 70}, {3, 96}})
        table->setColumnWidth(column, width);
    table->horizontalHeader()->setSectionResizeMode(4, QHeaderView::Stretch);
    table->horizontalHeader()->setSectionResizeMode(5, QHeaderView::Stretch);
    m_summary->setObjectName("dryRunSummary");
    m_pane = new StatePane("dryRunPane", table);
    QLabel *method = makeParagraph(tr("From agents' latest %L1 entries in Activity. Links are not followed, and "
                                      "secrets in those entries are masked.")
                                       .arg(maxDryRunRows),
                                   "muted");
    setLayout(makeColumn(
        {makeToolbar({Grow{m_summary}}), Grow{m_pane}, makeRule(), makeToolbar({Grow{method}, closeButton()})}));

    std::map<SessionKey, std::string> workDirs;
    for (const auto &[key, row] : live.rows())
        workDirs[key] = row.info.workDir;
    const auto run = [&fleet = live.fleet(), host, saved, draft,
                      workDirs](const Call &call) -> Result<std::vector<DryRunRow>> {
        const auto workDirOf = [&workDirs](const ActivityEvent &event) {
            const auto known = workDirs.find({event.host, event.sessionId});
            return known == workDirs.end() ? "/workspace" : known->second;
        };
        const std::vector<ActivityEvent> events = SP_TRY(
            fleet.journal().search({.host = host, .actor = Actor::Agent, .limit = maxDryRunRows, .withFolded = true}));
        return dryRun(saved, draft, events, workDirOf, call);
    };
    m_pane->showLoading(tr("Testing the rules…"));
    m_running.start({}, run, [this](const Result<std::vector<DryRunRow>> &found) { showDryRunRows(found); });
}

void DryRunDialog::showDryRunRows(const Result<std::vector<DryRunRow>> &dryRunRows)
{
    if (!dryRunRows)
        return m_pane->showError(dryRunRows.error());
    if (dryRunRows->empty())
        return m_pane->showMessage(tr("No calls to test the rules on"),
                                   tr("No agent has run a command or used a file yet."));
    const auto decided = [&dryRunRows](Permission action) {
        return std::ranges::count(*dryRunRows, action, [](const DryRunRow &one) { return one.after.action; });
    };
    m_summary->setText(tr("The draft changes %1 of %2. It would allow %3, ask about %4 and deny %5.")
                           .arg(std::ranges::count_if(*dryRunRows, &DryRunRow::differs))
                           .arg(tr("%n different call(s)", nullptr, dryRunRows->size()))
                           .arg(decided(Permission::Allow))
                           .arg(decided(Permission::Ask))
                           .arg(decided(Permission::Deny)));
    m_model->replace(*dryRunRows);
    m_pane->showContents();
}

} // namespace sandpiper
