#pragma once

#include "core/team/recorder/served_record.h"

#include <condition_variable>
#include <deque>
#include <thread>

namespace sandpiper::team {

/// Reads the journal's latest entries and its alerts once, for all who follow it. It never waits for a follower: one
/// that has fallen behind reads the journal for itself.
class Feed
{
public:
    using Page = std::shared_ptr<const std::vector<EncodedEntry>>;
    using Alerts = std::shared_ptr<const std::vector<Alert>>;

    [[nodiscard]] static Result<std::unique_ptr<Feed>> start(const std::string &dataFolder);
    explicit Feed(const std::string &dataFolder)
        : m_record(dataFolder)
    {}

    /// Returns the id of the present run. It changes if the journal is replaced.
    [[nodiscard]] std::string run() const;
    /// Returns the open alerts and those that have just been resolved. The pointer changes only when they do.
    [[nodiscard]] Alerts alerts() const;

    /// Returns the pages that have entries after `position`, waiting for some at most `maxWait`. Returns nullopt if the
    /// first of them is no longer here.
    [[nodiscard]] std::optional<std::vector<Page>> pagesAfter(EntryPosition position, Milliseconds maxWait,
                                                              const std::stop_token &stop);

private:
    [[nodiscard]] Result<void> restart();
    [[nodiscard]] Result<void> readEntries();
    [[nodiscard]] Result<void> readAlerts();
    void keepReading(const std::stop_token &stop);

    ServedRecord m_record;

    mutable std::mutex m_mutex;
    std::condition_variable_any m_grown;
    std::string m_run;
    EntryPosition m_start; ///< The pages have everything after this, up to `m_end`.
    EntryPosition m_end;
    std::deque<Page> m_pages;
    size_t m_bytes = 0;
    Alerts m_alerts = std::make_shared<std::vector<Alert>>();
    Deadline m_lastAsked;

    std::jthread m_thread;
};

} // namespace sandpiper::team
