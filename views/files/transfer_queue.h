#pragma once

#include "core/review/session_transfer.h"
#include "views/common/async/job.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"

#include <QElapsedTimer>

class QProgressBar;

namespace sandpiper {

/// Runs uploads and downloads one after another, with progress, rate and cancel. It asks before replacing a file.
class TransferQueue : public QWidget
{
    Q_OBJECT

public:
    struct Item
    {
        std::shared_ptr<SessionHandle> session;
        Transfer transfer;
        std::optional<std::uint64_t> size; ///< If it is known beforehand.
    };

    explicit TransferQueue(Workers &workers);

    void enqueue(const std::vector<Item> &items);
    [[nodiscard]] bool isBusy() const { return !m_waiting.empty(); }

Q_SIGNALS:
    void uploaded();

private:
    void startNext();
    void showProgress(std::uint64_t bytes);
    void showQueue();
    void cancel(size_t place);
    void finish(const Result<FolderReport> &report);
    void moveOn();
    void askToReplace(std::vector<Item> clashing);

    std::deque<Item> m_waiting;   ///< The first is under way.
    std::vector<Item> m_clashing; ///< Asked about together, once the rest are done.
    QStringList m_done;
    QStringList m_failures;
    QElapsedTimer m_clock;

    ListModel<Item> *m_model;
    QTableView *m_table;
    QProgressBar *m_progress;
    Banner *m_banner;
    Job m_job;
};

} // namespace sandpiper
