#include "core/team/recorder/feed.h"

#include "core/store/alert_log.h"

#include <algorithm>
#include <numeric>

namespace sandpiper::team {
namespace {

/// Other processes write to the journal too, so it has to be asked.
constexpr Milliseconds busyPollInterval = 10ms;
constexpr Milliseconds quietPollInterval = 250ms;
constexpr size_t maxFeedBytes = 4 * mebibyte;

size_t bytesOf(const Feed::Page &page)
{
    return std::transform_reduce(page->begin(), page->end(), size_t(), std::plus(),
                                 [](const EncodedEntry &entry) { return sizeof entry + entry.json.size(); });
}

} // namespace

Result<std::unique_ptr<Feed>> Feed::start(const std::string &dataFolder)
{
    auto feed = std::make_unique<Feed>(dataFolder);
    SP_TRY(feed->restart());
    feed->m_thread = std::jthread(std::bind_front(&Feed::keepReading, feed.get()));
    return feed;
}

std::string Feed::run() const
{
    const std::scoped_lock lock(m_mutex);
    return m_run;
}

Feed::Alerts Feed::alerts() const
{
    const std::scoped_lock lock(m_mutex);
    return m_alerts;
}

std::optional<std::vector<Feed::Page>> Feed::pagesAfter(EntryPosition position, Milliseconds maxWait,
                                                        const std::stop_token &stop)
{
    std::unique_lock lock(m_mutex);
    m_lastAsked = Deadline::clock::now();
    m_grown.wait_for(lock, stop, maxWait, [&] { return m_end > position; });
    if (position < m_start)
        return std::nullopt;
    const auto first = std::ranges::partition_point(
        m_pages, [position](const Page &page) { return page->back().position <= position; });
    return std::vector(first, m_pages.end());
}

Result<void> Feed::restart()
{
    std::string run = SP_TRY(m_record.beginRun());
    const std::int64_t revision = SP_TRY(m_record.journal().revision());
    const std::scoped_lock lock(m_mutex);
    m_run = std::move(run);
    m_start = m_end = {revision, INT64_MAX};
    m_pages.clear();
    m_bytes = 0;
    return {};
}

Result<void> Feed::readEntries()
{
    // A damaged journal is set aside, and the new one counts from the start.
    if (SP_TRY(m_record.journal().revision()) < m_end.revision)
        return restart();
    for (bool hasMore = true; hasMore;) {
        const Page page = std::make_shared<std::vector<EncodedEntry>>(SP_TRY(m_record.entriesAfter(m_end)));
        if (page->empty())
            break;
        hasMore = page->size() == ServedRecord::entriesPerPage;

        const std::scoped_lock lock(m_mutex);
        m_end = page->back().position;
        m_bytes += bytesOf(m_pages.emplace_back(page));
        for (; m_bytes > maxFeedBytes; m_pages.pop_front()) {
            m_start = m_pages.front()->back().position;
            m_bytes -= bytesOf(m_pages.front());
        }
        m_grown.notify_all();
    }
    return {};
}

Result<void> Feed::readAlerts()
{
    std::vector<Alert> alerts = SP_TRY(AlertLog(m_record.journal()).listOwn(now() - 1min));
    const std::scoped_lock lock(m_mutex);
    if (alerts != *m_alerts)
        m_alerts = std::make_shared<std::vector<Alert>>(std::move(alerts));
    return {};
}

void Feed::keepReading(const std::stop_token &stop)
{
    const auto interval = [this] {
        const std::scoped_lock lock(m_mutex);
        return Deadline::clock::now() - m_lastAsked < heartbeat ? busyPollInterval : quietPollInterval;
    };
    // The monitor reports a journal that cannot be used, and each follower finds out for itself.
    for (Deadline nextAlerts; sleepFor(interval(), stop);) {
        ignoreFailure(readEntries());
        if (Deadline::clock::now() >= nextAlerts) {
            nextAlerts = Deadline::clock::now() + quietPollInterval;
            ignoreFailure(readAlerts());
        }
    }
}

} // namespace sandpiper::team
