#include "core/team/recorder/news_writer.h"

#include "core/store/alert_log.h"

namespace sandpiper::team {
namespace {

constexpr size_t fullMessageBytes = 512 * kibibyte;
constexpr size_t alertsPerMessage = 500;
constexpr Milliseconds restInterval = 1s;

} // namespace

NewsWriter::NewsWriter(Fleet &fleet, Feed &feed, Operator reader, MessageChannel &channel)
    : m_fleet(fleet)
    , m_feed(feed)
    , m_reader(std::move(reader))
    , m_channel(channel)
    , m_record(fleet.folders().data)
{}

Result<void> NewsWriter::run(const std::string &cursor, const Call &call)
{
    m_cursor = SP_TRY(m_record.resume(Cursor::parse(cursor), m_feed.run(), m_reader));
    Deadline nextRest;
    Deadline nextCoverage;
    for (bool isBehind = true; m_cursor.run == m_feed.run();) {
        SP_TRY(call.check());
        SP_TRY(sendAlerts(call));
        const bool isRestDue = Deadline::clock::now() >= nextRest;
        const bool isRestBehind = isRestDue && SP_TRY(sendTheRest(call));
        if (isRestDue && !isRestBehind)
            nextRest = Deadline::clock::now() + restInterval;
        isBehind = SP_TRY(sendEntries(isBehind || isRestBehind, call)) || isRestBehind;

        if (!isBehind && Deadline::clock::now() >= nextCoverage) {
            nextCoverage = Deadline::clock::now() + heartbeat - 1s;
            SP_TRY(sendCoverage(call));
        } else if (Deadline::clock::now() - m_lastSent >= heartbeat) {
            SP_TRY(send({}, call));
        }
    }
    return fail(ErrorKind::Conflict, "The recorder has begun a new journal.");
}

Result<bool> NewsWriter::sendEntries(bool wasBehind, const Call &call)
{
    std::optional<std::vector<Feed::Page>> pages =
        wasBehind ? std::nullopt : m_feed.pagesAfter(m_cursor.entries, 250ms, call.stop);
    bool isBehind = false;
    if (!pages) {
        // Whatever the journal has had so far is in this page, unless that is full.
        const std::int64_t revision = SP_TRY(m_record.journal().revision());
        auto page = std::make_shared<std::vector<EncodedEntry>>(SP_TRY(m_record.entriesAfter(m_cursor.entries)));
        isBehind = page->size() == ServedRecord::entriesPerPage;
        if (!isBehind)
            page->push_back({{revision, INT64_MAX}});
        pages = {page};
    }

    std::string entries;
    const auto flush = [&] {
        m_lastSent = Deadline::clock::now();
        return m_channel.send({encodeEntryNews(m_cursor.text(), std::exchange(entries, {})), true}, call);
    };
    for (const Feed::Page &page : *pages) {
        for (const EncodedEntry &entry : *page) {
            if (entry.position <= m_cursor.entries)
                continue;
            m_cursor.entries = entry.position;
            if (m_reader.maySee(entry.host))
                entries.append(entries.empty() ? "" : ",").append(entry.json);
            if (entries.size() >= fullMessageBytes)
                SP_TRY(flush());
        }
    }
    if (!entries.empty())
        SP_TRY(flush());
    return isBehind;
}

Result<bool> NewsWriter::sendTheRest(const Call &call)
{
    News news;
    // Usage goes to the session that stands for the others, so a follower must know the joins first.
    bool isBehind = SP_TRY(m_record.addSessions(news, m_cursor, m_reader));
    if (!isBehind) {
        if (!m_sweep && now() - m_cursor.usage > 20s)
            m_sweep = SP_TRY(m_record.beginSweep(m_cursor.usage, m_reader));
        if (m_sweep && !SP_TRY(m_record.addUsage(news, *m_sweep))) {
            m_cursor.usage = m_sweep->until;
            m_sweep.reset();
        }
        isBehind = SP_TRY(m_record.addOutput(news, m_cursor, m_reader)) || m_sweep;
    }
    if (!news.sessions.empty() || !news.usage.empty() || !news.output.empty())
        SP_TRY(send(std::move(news), call));
    return isBehind;
}

Result<void> NewsWriter::sendAlerts(const Call &call)
{
    if (const Feed::Alerts latest = m_feed.alerts(); std::exchange(m_alertsSeen, latest) == latest)
        return {};

    // An alert's end is stored a moment after the time that it is given.
    const Timestamp readUntil = now() - 1min;
    std::map<std::int64_t, Alert> present;
    std::vector<std::int64_t> open;
    News news;
    for (const Alert &alert : SP_TRY(AlertLog(m_record.journal()).listOwn(m_cursor.alerts))) {
        if (!m_reader.maySee(alert.subject.host))
            continue;
        present[alert.id] = alert;
        if (!alert.resolvedAt)
            open.push_back(alert.id);
        if (const auto sent = m_alertsSent.find(alert.id); sent == m_alertsSent.end() || sent->second != alert)
            news.alerts.push_back(alert);
        if (news.alerts.size() == alertsPerMessage)
            SP_TRY(send(std::exchange(news, {}), call));
    }
    m_alertsSent = std::move(present);
    m_cursor.alerts = readUntil;
    news.openAlerts = std::move(open);
    return send(std::move(news), call);
}

Result<void> NewsWriter::sendCoverage(const Call &call)
{
    std::map<std::string, Timestamp> watchedUntil;
    for (const FleetMember &member : m_fleet.members()) {
        const std::string &host = member.handle->name();
        const Journal::Coverage coverage = SP_TRY(m_record.journal().coverage(host));
        if (m_reader.maySee(host) && coverage.watchedUntil)
            watchedUntil[host] = coverage.watchedNow ? now() : *coverage.watchedUntil;
    }
    return send({.watchedUntil = std::move(watchedUntil)}, call);
}

Result<void> NewsWriter::send(News news, const Call &call)
{
    news.cursor = m_cursor.text();
    m_lastSent = Deadline::clock::now();
    return m_channel.send({encode(RecorderMessage(std::move(news))), true}, call);
}

} // namespace sandpiper::team
