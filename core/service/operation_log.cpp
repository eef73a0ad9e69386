#include "core/service/operation_log.h"

#include "core/base/text.h"
#include "core/service/wire.h"

#include <algorithm>

namespace sandpiper::service {
namespace {

Json entryToJson(const OperationLog::Entry &entry)
{
    Json told = {{"id", entry.id},
                 {"caller", nameOf(entry.caller)},
                 {"at", secondsOf(entry.at)},
                 {"op", entry.name},
                 {"target", entry.target}};
    if (entry.sequence > 0)
        told.update({{"seq", entry.sequence},
                     {"ok", entry.isOk},
                     {"detail", entry.detail},
                     {"duration_ms", static_cast<double>(entry.duration.count())}});
    else
        told["run_id"] = orNull(entry.runId);
    return told;
}

} // namespace

std::string_view nameOf(Caller caller)
{
    static constexpr std::array names = {"stranger", "session", "service", "operator"};
    return names.at(static_cast<size_t>(caller));
}

OperationLog::OperationLog(const SessionRecord &session, EventFeed &feed)
    : m_sessionId(session.id)
    , m_createdAt(session.createdAt)
    , m_feed(feed)
    , m_sequence(session.lastEvent)
{}

std::string OperationLog::announcement(const Entry &entry) const
{
    return toJsonText({{"type", entry.sequence > 0 ? "ended" : "began"},
                       {"session_id", m_sessionId},
                       {"created_at", secondsOf(m_createdAt)},
                       {"event", entryToJson(entry)}});
}

OperationLog::Entry OperationLog::begin(Entry entry)
{
    entry.id = randomHex(16);
    entry.at = now();
    entry.target = shortened(entry.target, 200);
    const std::scoped_lock lock(m_mutex);
    if (std::erase(m_stoppedEarly, entry.runId) > 0)
        entry.stop.request_stop();
    m_running[entry.id] = entry;
    m_feed.publish(announcement(entry));
    return entry;
}

std::int64_t OperationLog::end(const std::string &id, bool isOk, const std::string &detail)
{
    const std::scoped_lock lock(m_mutex);
    if (m_ended.size() == maxRemembered)
        m_ended.pop_front();
    Entry &entry = m_ended.emplace_back(std::move(m_running.extract(id).mapped()));
    entry.stop = std::stop_source(std::nostopstate);
    entry.sequence = ++m_sequence;
    entry.isOk = isOk;
    entry.detail = shortened(detail, 500);
    entry.duration = now() - entry.at;
    entry.at += entry.duration;
    m_feed.publish(announcement(entry));
    return entry.sequence;
}

void OperationLog::stopRun(const std::string &runId)
{
    constexpr size_t maxStoppedEarly = 64;
    const std::scoped_lock lock(m_mutex);
    bool isKnown = std::ranges::count(m_ended, runId, &Entry::runId) > 0;
    for (auto &[id, entry] : m_running) {
        if (entry.runId != runId)
            continue;
        isKnown = true;
        entry.stop.request_stop();
    }
    if (!isKnown)
        m_stoppedEarly.push_back(runId);
    if (m_stoppedEarly.size() > maxStoppedEarly)
        m_stoppedEarly.pop_front();
}

Json OperationLog::since(std::int64_t sequence) const
{
    const std::scoped_lock lock(m_mutex);
    Json answer = {{"events", Json::array()}, {"latest_seq", m_sequence}, {"running", Json::array()}};
    for (const Entry &entry : m_ended) {
        if (entry.sequence > sequence)
            answer["events"].push_back(entryToJson(entry));
    }
    for (const auto &[id, entry] : m_running)
        answer["running"].push_back(entryToJson(entry));
    return answer;
}

std::vector<std::string> OperationLog::announcements() const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<std::string> all;
    all.reserve(m_running.size());
    for (const auto &[id, entry] : m_running)
        all.push_back(announcement(entry));
    return all;
}

} // namespace sandpiper::service
