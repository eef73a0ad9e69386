#include "views/files/transfer_queue.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <QHeaderView>
#include <QProgressBar>
#include <QTableView>

namespace sandpiper {
namespace {

constexpr int maxQueueRowsShown = 4;
constexpr size_t maxQueueRows = 200;
constexpr int cancelColumn = 1;

std::vector<ListModel<TransferQueue::Item>::Column> queueColumns()
{
    const auto whatCell = [](const TransferQueue::Item &item) {
        const Transfer &transfer = item.transfer;
        return Cell{(transfer.isUpload ? TransferQueue::tr("Upload %1 to %2") : TransferQueue::tr("Download %1 to %2"))
                        .arg(shown(path::name(transfer.source)), shown(path::parent(transfer.destination)))};
    };
    const auto cancelCell = [](const TransferQueue::Item &) {
        return Cell{"✕", TransferQueue::tr("Cancel this transfer (Delete)"), Tone::Muted};
    };
    return {{{}, whatCell}, {{}, cancelCell, Qt::AlignHCenter}};
}

} // namespace

TransferQueue::TransferQueue(Workers &workers)
    : m_model(new ListModel<Item>(queueColumns(), {}, this))
    , m_table(makeTable("queue", tr("Transfers; the first is in progress")))
    , m_progress(new QProgressBar)
    , m_banner(new Banner("transfers"))
    , m_job(workers)
{
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->horizontalHeader()->hide();
    m_table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_table->setColumnWidth(cancelColumn, 40);
    m_progress->setTextVisible(false);
    m_progress->setAccessibleName(tr("Progress of the transfer"));
    setLayout(makeColumn({m_progress, m_banner, m_table}));
    showQueue();

    m_job.onProgress([this](std::uint64_t bytes) { showProgress(bytes); });
    connect(m_table, &QTableView::clicked, this, [this](const QModelIndex &index) {
        if (index.column() == cancelColumn)
            cancel(index.row());
    });
    addShortcut(m_table, QKeySequence::Delete, [this] {
        if (m_table->currentIndex().isValid())
            cancel(m_table->currentIndex().row());
    });
}

void TransferQueue::enqueue(const std::vector<Item> &items)
{
    const bool wasBusy = isBusy();
    m_waiting.insert(m_waiting.end(), items.begin(), items.end());
    showQueue();
    if (wasBusy || items.empty())
        return;
    m_done.clear();
    m_failures.clear();
    startNext();
}

void TransferQueue::startNext()
{
    m_clock.start();
    showProgress(0);
    m_job.startLong(
        m_waiting.front().session->info().host,
        [next = m_waiting.front()](const Call &call) { return carryOut(*next.session, next.transfer, call); },
        [this](const Result<FolderReport> &report) { finish(report); });
}

void TransferQueue::showQueue()
{
    const auto listed = static_cast<int>(std::min(m_waiting.size(), maxQueueRows));
    m_model->replace({m_waiting.begin(), m_waiting.begin() + listed});
    m_table->setFixedHeight(std::min(listed, maxQueueRowsShown) * m_table->verticalHeader()->defaultSectionSize());
    m_table->setVisible(listed > 1);
    m_progress->setVisible(listed > 0);
}

void TransferQueue::showProgress(std::uint64_t bytes)
{
    const Item &item = m_waiting.front();
    QStringList words = {(item.transfer.isUpload ? tr("Uploading %1") : tr("Downloading %1"))
                             .arg(shown(path::name(item.transfer.source)))};
    if (bytes > 0) {
        const QString moved = shown(formatSize(bytes));
        words << (item.size ? tr("%1 of %2").arg(moved, shown(formatSize(*item.size))) : tr("%1 so far").arg(moved));
        words << tr("%1/s").arg(shown(formatSize(bytes * 1000 / std::max<qint64>(m_clock.elapsed(), 1))));
    }
    if (m_waiting.size() > 1)
        words << tr("%1 more waiting").arg(m_waiting.size() - 1);

    constexpr int steps = 1000;
    const std::uint64_t size = item.size.value_or(0);
    m_progress->setMaximum(size > 0 ? steps : 0);
    m_progress->setValue(size > 0 ? static_cast<int>(std::min(bytes, size) * steps / size) : 0);
    const auto cancelAll = [this] {
        m_waiting.resize(1);
        m_clashing.clear();
        cancel(0);
    };
    m_banner->showMessage(words.join(" · "), Tone::Plain,
                          {m_waiting.size() > 1 ? tr("Cancel all") : tr("Cancel"), cancelAll});
}

void TransferQueue::cancel(size_t place)
{
    if (place > 0) {
        m_waiting.erase(m_waiting.begin() + static_cast<std::ptrdiff_t>(place));
        showQueue();
        return;
    }
    m_job.cancel();
    m_failures << (m_waiting.front().size ? tr("Cancelled %1.")
                                          : tr("Cancelled %1. Files that were fully transferred are kept."))
                      .arg(shown(path::name(m_waiting.front().transfer.source)));
    moveOn();
}

void TransferQueue::finish(const Result<FolderReport> &report)
{
    Item item = m_waiting.front();
    const Transfer &transfer = item.transfer;
    if (!report) {
        m_failures << shown(report.error());
        moveOn();
        return;
    }
    if (report->files > 0 || report->clashes.empty())
        m_done << (transfer.isUpload ? tr("Uploaded %1.") : tr("Saved %1.")).arg(shown(transfer.destination));
    for (const QString &line : linesOf(report->leftOut))
        m_failures << tr("Skipped %1").arg(line);
    if (!report->clashes.empty()) {
        item.transfer.options = {Overwrite::Yes, report->clashes};
        m_clashing.push_back(item);
    }
    moveOn();
}

void TransferQueue::moveOn()
{
    const bool wasUpload = m_waiting.front().transfer.isUpload;
    m_waiting.pop_front();
    showQueue();
    if (wasUpload && (m_waiting.empty() || !m_waiting.front().transfer.isUpload))
        Q_EMIT uploaded();
    if (!m_waiting.empty()) {
        startNext();
        return;
    }
    const QStringList done = m_done.size() > 1 ? QStringList(tr("%1 transfers are done.").arg(m_done.size())) : m_done;
    m_banner->showDismissible(firstFew(done + m_failures), m_failures.isEmpty() ? Tone::Plain : Tone::Warning);
    if (!m_clashing.empty())
        askToReplace(std::exchange(m_clashing, {}));
}

void TransferQueue::askToReplace(std::vector<Item> clashing)
{
    QStringList names;
    for (const Item &item : clashing) {
        for (const std::string &file : item.transfer.options.only)
            names << shown(path::resolve(item.transfer.destination, file));
    }
    askToConfirm(this, tr("Replace %n file(s)?", nullptr, names.size()),
                 tr("These existing files would be overwritten:\n%1").arg(firstFew(names)), tr("Replace"),
                 [this, clashing = std::move(clashing)] { enqueue(clashing); });
}

} // namespace sandpiper
