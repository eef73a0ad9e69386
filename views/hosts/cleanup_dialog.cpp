#include "views/hosts/cleanup_dialog.h"

#include <QComboBox>
#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

std::vector<ListModel<Leftover>::Column> leftoverColumns()
{
    using One = const Leftover &;
    const auto diskCell = [](One one) {
        return one.bytes ? Cell{shown(formatSize(*one.bytes)), exactSize(*one.bytes)} : Cell{unknownMark};
    };
    return {{CleanupDialog::tr("Name"), [](One one) { return Cell{shown(one.name)}; }},
            {CleanupDialog::tr("Disk"), diskCell, Qt::AlignRight},
            {CleanupDialog::tr("Why"), [](One one) { return Cell{shown(one.reason)}; }},
            {CleanupDialog::tr("If it is removed"), [](One one) { return Cell{shown(one.loss), {}, Tone::Muted}; }}};
}

} // namespace

CleanupDialog::CleanupDialog(LiveFleet &live, const std::string &host, QWidget *parent)
    : ToolDialog(tr("Clean up %1").arg(live.hostTitle(host)), {980, 560}, parent)
    , m_live(live)
    , m_host(live.fleet().host(host))
    , m_stoppedFor(makeChoice("stoppedFor", tr("Which stopped sandboxes to include")))
    , m_model(new ListModel<Leftover>(leftoverColumns(), {}, this))
    , m_table(makeTable("leftovers", tr("Leftovers")))
    , m_pane(new StatePane("cleanupPane", m_table))
    , m_outcome(makeParagraph())
    , m_tally(makeLabel({}, "muted"))
    , m_all(makeButton("selectAll", tr("Select all")))
    , m_remove(makeButton("removeLeftovers", tr("Remove selected…"), "primary"))
    , m_searching(live.workers())
    , m_removing(live.workers())
{
    m_outcome->setObjectName("outcome");
    m_outcome->hide();
    m_tally->setObjectName("tally");
    m_stoppedFor->addItem(tr("Stopped for 30 days"), 30);
    m_stoppedFor->addItem(tr("Stopped for 7 days"), 7);
    m_stoppedFor->addItem(tr("Stopped for a day"), 1);
    m_stoppedFor->addItem(tr("Stopped for any time"), 0);
    m_stoppedFor->setCurrentIndex(1);
    m_table->setModel(m_model);
    m_table->setWordWrap(true);
    m_table->setColumnWidth(0, 230);
    m_table->setColumnWidth(1, 84);
    m_table->setColumnWidth(2, 190);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_table->verticalHeader()->setMinimumSectionSize(44);
    m_table->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    closeButton()->setDefault(true);
    layOut({makeRow({makeLabel(windowTitle(), "title"), Stretch(), m_stoppedFor}), Grow{m_pane}, m_outcome,
            makeRow({m_all, Grow{m_tally}, closeButton(), m_remove})});

    connect(m_all, &QPushButton::clicked, m_table, &QTableView::selectAll);
    connect(m_remove, &QPushButton::clicked, this, &CleanupDialog::askToRemove);
    connect(m_stoppedFor, &QComboBox::currentIndexChanged, this, &CleanupDialog::search);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &CleanupDialog::showSelection);
    m_removing.onProgress([this](std::uint64_t done) { m_pane->showProgress(tr("%1 done").arg(done)); });
    search();
}

Result<HostCleaner> CleanupDialog::cleaner() const
{
    const std::shared_ptr<HostHandle> host = SP_TRY(m_host);
    return host->cleaner({.stoppedFor = std::chrono::days(m_stoppedFor->currentData().toInt())});
}

std::vector<Leftover> CleanupDialog::selected() const
{
    std::vector<Leftover> chosen;
    for (const QModelIndex &index : m_table->selectionModel()->selectedRows())
        chosen.push_back(m_model->rows().at(index.row()));
    return chosen;
}

void CleanupDialog::search()
{
    m_model->replace({});
    showSelection();
    m_pane->showMessage(tr("Looking…"));
    m_searching.startLong(
        m_host ? (*m_host)->name() : "",
        [finder = cleaner()](const Call &call) -> Result<std::vector<Leftover>> { return SP_TRY(finder).find(call); },
        [this](const Result<std::vector<Leftover>> &found) {
            m_model->replace(found.value_or(std::vector<Leftover>()));
            if (!found)
                m_pane->showError(found.error(), {tr("Try again"), [this] { search(); }});
            else if (found->empty())
                m_pane->showMessage(tr("Nothing to clean up"),
                                    tr("This looks for sandboxes whose owning process has ended or that have been "
                                       "stopped for a long time, and for Sandpiper's own unused images and files."));
            else
                m_pane->showContents();
            m_all->setEnabled(m_model->rowCount() > 0);
            // Where an agent's work would go, the operator chooses.
            for (int row = 0; row < m_model->rowCount(); ++row) {
                if (const Leftover::Kind kind = m_model->rows().at(row).kind;
                    kind != Leftover::Orphan && kind != Leftover::Stopped)
                    m_table->selectionModel()->select(m_model->index(row, 0),
                                                      QItemSelectionModel::Select | QItemSelectionModel::Rows);
            }
        });
}

void CleanupDialog::showSelection()
{
    const std::vector<Leftover> chosen = selected();
    const Result<void> writable = m_host.and_then(&HostHandle::checkWritable);
    m_tally->setText(chosen.empty() ? QString() : tr("Selected: %1").arg(shown(tallyOf(chosen))));
    setAvailable(m_remove, !writable        ? shown(writable.error())
                           : chosen.empty() ? tr("Select something first.")
                                            : QString());
}

void CleanupDialog::askToRemove()
{
    const std::vector<Leftover> chosen = selected();
    const auto remove = [this, chosen] {
        m_model->replace({});
        showSelection();
        setUsable(m_stoppedFor, false);
        m_pane->showMessage(tr("Removing…"));
        m_removing.startLong(
            m_host ? (*m_host)->name() : "",
            [remover = cleaner(), chosen](const Call &call) -> Result<std::vector<Result<void>>> {
                return SP_TRY(remover).remove(chosen, call);
            },
            [this, chosen](const auto &outcomes) { showOutcomes(chosen, outcomes); });
    };
    QStringList names;
    for (const Leftover &leftover : chosen)
        names << shown(leftover.name) + ": " + shown(leftover.loss);
    askToConfirm(this, tr("Remove %1?").arg(shown(tallyOf(chosen))), firstFew(names), tr("Remove"), remove);
}

void CleanupDialog::showOutcomes(const std::vector<Leftover> &chosen, const Result<std::vector<Result<void>>> &outcomes)
{
    std::vector<Leftover> removed;
    QStringList problems = outcomes ? QStringList() : QStringList(shown(outcomes.error()));
    for (size_t place = 0; outcomes && place < chosen.size(); ++place) {
        if (const Result<void> &outcome = outcomes->at(place))
            removed.push_back(chosen[place]);
        else
            problems << shown(chosen[place].name) + ": " + shown(outcome.error());
    }
    m_outcome->setText((tr("Removed %1.").arg(shown(tallyOf(removed))) + '\n' + firstFew(problems)).trimmed());
    setTone(m_outcome, problems.isEmpty() ? Tone::Good : Tone::Bad);
    m_outcome->show();
    m_stoppedFor->setEnabled(true);
    search();
}

} // namespace sandpiper
