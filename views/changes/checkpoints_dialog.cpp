#include "views/changes/checkpoints_dialog.h"

#include "core/base/text.h"

#include <QHeaderView>
#include <QPlainTextEdit>
#include <QTableView>

#include <algorithm>

namespace sandpiper {
namespace {

std::vector<ListModel<Checkpoint>::Column> checkpointColumns()
{
    using One = const Checkpoint &;
    return {
        {CheckpointsDialog::tr("No."), [](One c) { return Cell{QString::number(c.number), {}, Tone::Muted}; }},
        {CheckpointsDialog::tr("What"), [](One c) { return Cell{shown(c.title())}; }},
        {CheckpointsDialog::tr("Taken"), [](One c) { return Cell{shortTime(c.at), shown(formatLocal(c.at))}; }},
        {CheckpointsDialog::tr("Files"), [](One c) { return Cell{QString::number(c.files)}; }, Qt::AlignRight},
        {CheckpointsDialog::tr("Size"), [](One c) { return Cell{shown(formatSize(c.bytes)), exactSize(c.bytes)}; },
         Qt::AlignRight},
        {CheckpointsDialog::tr("Skipped"), [](One c) { return Cell{QString::number(c.skipped)}; }, Qt::AlignRight},
    };
}

QString limitsText(std::uint64_t diskUsed)
{
    return CheckpointsDialog::tr(
               "Checkpoints use %1 on this computer, and no space in the workspace. Each stores files of up to %2, and "
               "%3 in total. The first is always kept; of the rest, the latest %4 are kept for %5 days.")
        .arg(shown(formatSize(diskUsed)), shown(formatSize(Snapshot::maxFileSize)),
             shown(formatSize(Snapshot::maxBytes)))
        .arg(Checkpoints::maxKept - 1)
        .arg(Checkpoints::maxAge.count());
}

} // namespace

CheckpointsDialog::CheckpointsDialog(FileAccess &access, QWidget *parent)
    : ToolDialog(tr("Checkpoints"), {760, 560}, parent)
    , m_access(access)
    , m_label(makeField("label", tr("Label of a new checkpoint"), tr("Label (optional)")))
    , m_take(makeButton("take", tr("Take checkpoint"), "primary"))
    , m_delete(makeButton("deleteCheckpoint", tr("Delete…")))
    , m_model(new ListModel<Checkpoint>(
          checkpointColumns(), [](const Checkpoint &one) { return std::to_string(one.number); }, this))
    , m_table(makeTable("checkpoints", tr("Checkpoints")))
    , m_pane(new StatePane("checkpointsPane", m_table))
    , m_skipped(makeTextPane("skipped", tr("What the selected checkpoint skipped")))
    , m_outcome(makeParagraph())
    , m_limits(makeParagraph({}, "muted"))
    , m_loading(access.live().workers())
    , m_reading(access.live().workers())
    , m_changing(access.live().workers())
{
    setObjectName("checkpointsDialog");
    m_limits->setObjectName("limits");
    m_outcome->setObjectName("outcome");
    m_skipped->setFixedHeight(96);
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setColumnWidth(0, 52);
    m_table->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);
    layOut({makeLabel(tr("Checkpoints"), "title"), makeRow({Grow{m_label}, m_take}), Grow{m_pane}, m_skipped, m_limits,
            makeRow({m_delete, Grow{m_outcome}, closeButton()}, {}, 12)});
    m_take->setDefault(true);

    connect(m_take, &QPushButton::clicked, this, &CheckpointsDialog::take);
    connect(m_delete, &QPushButton::clicked, this, &CheckpointsDialog::askToDelete);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &CheckpointsDialog::showSkipped);
    showSkipped();
    load();
}

const Checkpoint *CheckpointsDialog::current() const
{
    return m_model->selectedIn(*m_table->selectionModel());
}

void CheckpointsDialog::load()
{
    using Stock = std::pair<std::vector<Checkpoint>, std::uint64_t>;
    const auto takeStock = [session = m_access.toRecall()](const Call &) -> Result<Stock> {
        const Checkpoints checkpoints = workspaceOf(SP_TRY(session)).checkpoints();
        return Stock(SP_TRY(checkpoints.list()), checkpoints.diskUsed());
    };
    m_loading.start({}, takeStock, [this](Result<Stock> stock) {
        if (!stock) {
            m_model->replace({});
            showSkipped();
            m_pane->showError(stock.error());
            return;
        }
        std::ranges::reverse(stock->first);
        m_model->replace(std::move(stock->first));
        m_limits->setText(limitsText(stock->second));
        if (m_model->rowCount() > 0)
            m_pane->showContents();
        else
            m_pane->showMessage(tr("No checkpoints yet"));
        m_table->selectRow(0);
        showSkipped();
    });
}

void CheckpointsDialog::showSkipped()
{
    const Result<void> writable = m_access.live().fleet().checkWritable();
    setAvailable(m_delete, !writable   ? shown(writable.error())
                           : current() ? QString()
                                       : tr("Select a checkpoint first."));
    m_skipped->setVisible(current() && current()->skipped > 0);
    m_skipped->clear();
    if (m_skipped->isHidden())
        return;
    const auto readSkipped = [session = m_access.toRecall(),
                              number = current()->number](const Call &) -> Result<QString> {
        constexpr qsizetype maxListed = 2000;
        return firstFew(linesOf(SP_TRY(workspaceOf(SP_TRY(session)).checkpoints().load(number)).omissions), maxListed);
    };
    m_reading.start({}, readSkipped, [this](const Result<QString> &text) {
        m_skipped->setPlainText(text ? tr("Skipped:\n%1").arg(*text) : shown(text.error()));
    });
}

void CheckpointsDialog::take()
{
    change(tr("Reading the workspace…"),
           [label = m_label->text().toStdString()](const Workspace &workspace, const Call &call) {
               return workspace.takeCheckpoint(CheckpointTrigger::ByHand, label, Depth::Quick, call)
                   .map([](const Checkpoint &) {});
           });
}

void CheckpointsDialog::askToDelete()
{
    const auto remove = [this, number = current()->number] {
        change(tr("Deleting…"), [number](const Workspace &workspace, const Call &call) {
            return workspace.checkpoints().remove(number, call);
        });
    };
    askToConfirm(this, tr("Delete checkpoint %1 (%2)?").arg(current()->number).arg(describe(*current())),
                 tr("Files that have no other copy can no longer be compared or restored."), tr("Delete"), remove);
}

void CheckpointsDialog::change(const QString &doing,
                               const std::function<Result<void>(const Workspace &, const Call &)> &work)
{
    m_take->setEnabled(false);
    m_outcome->setText(doing);
    setTone(m_outcome, Tone::Muted);
    m_changing.startLong(
        m_access.key().host,
        [session = m_access.toRecall(), work](const Call &call) -> Result<void> {
            return work(workspaceOf(SP_TRY(session)), call);
        },
        [this](const Result<void> &outcome) {
            m_take->setEnabled(true);
            m_outcome->setText(problemIn(outcome));
            setTone(m_outcome, Tone::Bad);
            if (outcome)
                m_label->clear();
            load();
            Q_EMIT changed();
        });
}

} // namespace sandpiper
