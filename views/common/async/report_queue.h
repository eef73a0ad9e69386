#pragma once

#include "core/monitor/session_row.h"
#include "views/common/async/job.h"
#include "views/common/async/throttle.h"

#include <deque>

namespace sandpiper {

/// Carries the monitor's reports to the GUI thread in order, in batches that are small enough for one frame and that
/// hold only the latest of each row.
class ReportQueue
{
public:
    /// A row that is gone has the value nullopt.
    using Rows = std::map<SessionKey, std::optional<SessionRow>>;

    explicit ReportQueue(std::function<void(Rows)> takeRows);
    ~ReportQueue();

    // These two may be called from any thread.
    void addRow(const SessionKey &key, std::optional<SessionRow> row);
    void addMessage(std::function<void()> message);

private:
    struct Batch
    {
        Rows rows;
        std::vector<std::function<void()>> afterwards;
    };

    Batch &newBatch();
    void deliverNext();

    std::function<void(Rows)> m_takeRows;
    Mailbox m_mailbox;
    Throttle m_delivery;
    std::mutex m_mutex;
    std::deque<Batch> m_batches;
};

} // namespace sandpiper
