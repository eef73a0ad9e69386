#include "views/common/async/report_queue.h"

namespace sandpiper {
namespace {

constexpr size_t maxRowsInBatch = 500;
constexpr Milliseconds deliveryInterval = 50ms;

} // namespace

ReportQueue::ReportQueue(std::function<void(Rows)> takeRows)
    : m_takeRows(std::move(takeRows))
    , m_delivery(deliveryInterval, [this] { deliverNext(); })
{}

ReportQueue::~ReportQueue()
{
    m_mailbox.close();
}

void ReportQueue::addRow(const SessionKey &key, std::optional<SessionRow> row)
{
    const std::scoped_lock lock(m_mutex);
    const bool fitsLast =
        !m_batches.empty() && m_batches.back().afterwards.empty() && m_batches.back().rows.size() < maxRowsInBatch;
    (fitsLast ? m_batches.back() : newBatch()).rows.insert_or_assign(key, std::move(row));
}

void ReportQueue::addMessage(std::function<void()> message)
{
    const std::scoped_lock lock(m_mutex);
    (m_batches.empty() ? newBatch() : m_batches.back()).afterwards.push_back(std::move(message));
}

/// The caller holds the mutex.
ReportQueue::Batch &ReportQueue::newBatch()
{
    m_mailbox.post([this, isBehind = !m_batches.empty()] {
        if (isBehind)
            m_delivery.hurry();
        else
            m_delivery.request();
    });
    return m_batches.emplace_back();
}

void ReportQueue::deliverNext()
{
    std::unique_lock lock(m_mutex);
    if (m_batches.empty())
        return;
    Batch batch = std::move(m_batches.front());
    m_batches.pop_front();
    if (!m_batches.empty())
        m_delivery.hurry();
    lock.unlock();

    m_takeRows(std::move(batch.rows));
    for (const std::function<void()> &message : batch.afterwards)
        message();
}

} // namespace sandpiper
