#include "views/workspace/process_section.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "views/common/words.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

std::vector<ListModel<Process>::Column> processColumns()
{
    const auto id = [](const Process &one) {
        return one.id.empty()
                   ? Cell{unknownMark, ProcessSection::tr("Its id inside is known only while a shell can run there."),
                          Tone::Muted}
                   : Cell{shown(one.id), {}, Tone::Muted};
    };
    const auto command = [](const Process &one) {
        const QString indent = one.depth == 0 ? QString() : QString(2 * (std::min(one.depth, 8) - 1), ' ') + "└ ";
        return Cell{indent + shown(one.command), shown(one.command), Tone::Plain, true};
    };
    return {{ProcessSection::tr("PID"), id},
            {ProcessSection::tr("User"), [](const Process &one) { return Cell{shown(one.user), {}, Tone::Muted}; }},
            {ProcessSection::tr("CPU"),
             [](const Process &one) {
                 return Cell{one.cpuPercent ? QString::number(*one.cpuPercent, 'f', 0) + '%' : unknownMark};
             },
             Qt::AlignRight},
            {ProcessSection::tr("Memory"), [](const Process &one) { return Cell{sizeText(one.memoryBytes)}; },
             Qt::AlignRight},
            {ProcessSection::tr("Command"), command}};
}

} // namespace

ProcessSection::ProcessSection(LiveFleet &live, SessionKey key)
    : m_live(live)
    , m_key(std::move(key))
    , m_end(makeButton("endProcess", tr("End process…"), "destructive"))
    , m_report(new Banner("processReport"))
    , m_model(new ListModel<Process>(
          processColumns(), [](const Process &one) { return one.id + '/' + one.startedAt; }, this))
    , m_table(makeTable("processes", tr("Processes")))
    , m_note(makeParagraph(tr("Loading…"), "muted"))
    , m_listing(live.workers())
    , m_ending(live.workers())
{
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->verticalHeader()->setDefaultSectionSize(28);
    m_table->horizontalHeader()->setStretchLastSection(true);
    for (int column = 0; const int width : {72, 64, 60, 84})
        m_table->setColumnWidth(column++, width);
    m_table->hide();
    m_note->setContentsMargins(10, 6, 0, 0);
    setLayout(makeColumn({makeRow({makeLabel(tr("Processes"), "heading"), Stretch(), m_end}, {10, 0, 0, 4}), makeRule(),
                          m_report, m_table, m_note}));
    showChosen();

    connect(m_end, &QPushButton::clicked, this, &ProcessSection::askToEnd);
    addShortcut(m_table, QKeySequence::Delete, [this] { m_end->click(); });
    addShortcut(m_table, QKeySequence::Copy, [this] {
        if (const Process *chosen = m_model->selectedIn(*m_table->selectionModel()))
            QApplication::clipboard()->setText(shown(chosen->command));
    });
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &ProcessSection::showChosen);
    m_clock.callOnTimeout(this, [this] {
        if (isVisible() && !window()->isMinimized() && !m_listing.isRunning())
            refresh();
    });
    m_clock.start(3s);
}

void ProcessSection::setRevealsSecrets(bool reveals)
{
    m_revealsSecrets = reveals;
    refresh();
}

void ProcessSection::refresh()
{
    const auto list = [session = m_live.open(m_key),
                       reveals = m_revealsSecrets](const Call &call) -> Result<ProcessList> {
        ProcessList found = SP_TRY(SP_TRY(session)->processTree(call));
        for (Process &process : found.processes)
            process.command =
                shortened(reveals ? process.command : maskSecrets(process.command), Journal::maxSummaryLength);
        return found;
    };
    m_listing.start(m_key.host, list, std::bind_front(&ProcessSection::showList, this));
}

void ProcessSection::showList(const Result<ProcessList> &list)
{
    // Beyond this many rows the table scrolls by itself.
    constexpr int maxRowsShown = 14;
    m_earlier = withCpuRates(list.value_or(ProcessList()), m_earlier);
    m_model->update(m_earlier.processes);
    m_table->setFixedHeight(m_table->horizontalHeader()->sizeHint().height()
                            + std::min(m_model->rowCount(), maxRowsShown)
                                  * m_table->verticalHeader()->defaultSectionSize());
    m_table->setVisible(m_model->rowCount() > 0);
    m_note->setVisible(m_model->rowCount() == 0);
    m_note->setText(list ? tr("None") : shown(list.error().message));
    showChosen();
}

void ProcessSection::showChosen()
{
    const Result<void> allowed =
        m_live.open(m_key).and_then([](const auto &session) { return session->allows(Ability::Signals); });
    if (allowed && !m_model->selectedIn(*m_table->selectionModel()))
        setAvailable(m_end, tr("Select a process first."));
    else
        setAvailable(m_end, m_ending.isRunning() ? tr("Working…") : problemIn(allowed));
}

void ProcessSection::askToEnd()
{
    const Process *chosen = m_model->selectedIn(*m_table->selectionModel());
    if (!chosen)
        return;
    const auto end = [this, process = *chosen] {
        const auto work = [session = m_live.open(m_key), process](const Call &call) -> Result<void> {
            return SP_TRY(session)->endProcess(process, call);
        };
        m_report->showMessage(tr("Ending process %1…").arg(shown(process.id)));
        m_ending.start(m_key.host, work, [this, id = shown(process.id)](const Result<void> &ended) {
            m_report->showDismissible(ended ? tr("Process %1 has ended, and is no longer listed.").arg(id)
                                            : shown(ended.error()),
                                      ended ? Tone::Plain : Tone::Bad);
            refresh();
        });
        showChosen();
    };
    askToConfirm(this, tr("End process %1?").arg(shown(chosen->id)),
                 tr("“%1” is asked to end, and killed if it has not after three seconds. The processes that it started "
                    "may go on.")
                     .arg(shown(shortened(chosen->command, 300))),
                 tr("End process"), end);
}

} // namespace sandpiper
