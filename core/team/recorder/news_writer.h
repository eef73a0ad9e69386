#pragma once

#include "core/gate/fleet.h"
#include "core/team/recorder/feed.h"
#include "core/transport/http/message_channel.h"

namespace sandpiper::team {

/// Sends one follower the record from its cursor on: first what it has missed, and then each change as it is made.
class NewsWriter
{
public:
    NewsWriter(Fleet &fleet, Feed &feed, Operator reader, MessageChannel &channel);

    /// Ends only in a failure.
    [[nodiscard]] Result<void> run(const std::string &cursor, const Call &call);

private:
    // These return whether there is more to send at once.
    [[nodiscard]] Result<bool> sendEntries(bool wasBehind, const Call &call);
    [[nodiscard]] Result<bool> sendTheRest(const Call &call);

    [[nodiscard]] Result<void> sendAlerts(const Call &call);
    [[nodiscard]] Result<void> sendCoverage(const Call &call);
    [[nodiscard]] Result<void> send(News news, const Call &call);

    Fleet &m_fleet;
    Feed &m_feed;
    Operator m_reader;
    MessageChannel &m_channel;
    ServedRecord m_record;

    Cursor m_cursor;
    std::optional<UsageSweep> m_sweep;
    Feed::Alerts m_alertsSeen;
    std::map<std::int64_t, Alert> m_alertsSent;
    Deadline m_lastSent = Deadline::clock::now();
};

} // namespace sandpiper::team
