#include "core/base/formats/json.h"
#include "core/base/text.h"
#include "core/team/protocol.h"

#include <fmt/format.h>

namespace sandpiper::team {
namespace {

Json wireTime(std::optional<Timestamp> time)
{
    return time ? Json(epochMilliseconds(*time)) : Json();
}

Json onWire(const SessionKey &key)
{
    return Json::array({key.host, key.id});
}

/// Leaves out what is empty, which is most of an entry.
Json onWire(const ActivityEvent &entry)
{
    Json object = {
        {"at", wireTime(entry.at)}, {"host", entry.host}, {"kind", nameOf(entry.kind)}, {"actor", nameOf(entry.actor)}};
    const auto put = [&object]<typename Value>(const char *key, const Value &value) {
        if (value != Value())
            object[key] = value;
    };
    put("session_id", entry.sessionId);
    put("session", entry.sessionName);
    put("operator", entry.operatorName);
    put("running", entry.phase == Phase::Running);
    put("summary", entry.summary);
    put("problem", entry.problem);
    put("folder", entry.folder);
    put("output", entry.output);
    put("decision", entry.decision);
    put("input_tokens", entry.tokens.input);
    put("output_tokens", entry.tokens.output);
    put("starts_commands", entry.startsCommands);
    put("folded", entry.isFolded);
    put("key", entry.key);
    put("run_id", entry.runId);
    put("log_key", entry.logKey);
    put("parent_key", entry.parentKey);
    put("origin", entry.origin);
    if (entry.source != ActivitySource::Host)
        object["source"] = nameOf(entry.source);
    if (entry.exitCode)
        object["exit_code"] = *entry.exitCode;
    if (entry.duration)
        object["duration_ms"] = entry.duration->count();
    return object;
}

Json onWire(const SharedSession &session)
{
    Json parts = Json::array();
    for (const SessionKey &part : session.parts)
        parts.push_back(onWire(part));
    Json disk = Json::array();
    for (const auto &[at, bytes] : session.diskBytes)
        disk.push_back({wireTime(at), bytes});
    return {{"session", onWire(session.key)},
            {"name", session.name},
            {"tenant", session.tenant},
            {"agents", session.isAgents},
            {"parts", parts},
            {"disk", disk},
            {"disk_at", wireTime(session.diskMeasuredAt)}};
}

Json onWire(const SharedUsage &usage)
{
    Json rows = Json::array();
    for (const UsageRow &row : usage.rows)
        rows.push_back({wireTime(row.at), row.step.count(), row.covered.count(), orNull(row.cpuMicroseconds),
                        orNull(row.memoryBytes)});
    return {{"session", onWire(usage.session)}, {"rows", rows}};
}

Json onWire(const SharedOutput &output)
{
    return {{"session", onWire(output.session)}, {"id", output.id},
            {"at", wireTime(output.at)},         {"kept_since", wireTime(output.keptSince)},
            {"error", output.piece.isError},     {"base64", encodeBase64(output.piece.text)}};
}

Json onWire(const Alert &alert)
{
    return {{"id", alert.id},
            {"kind", nameOf(alert.kind)},
            {"session", onWire(alert.subject)},
            {"text", alert.text},
            {"tenant", alert.tenant},
            {"since", wireTime(alert.since)},
            {"raised_at", wireTime(alert.raisedAt)},
            {"resolved_at", wireTime(alert.resolvedAt)},
            {"acknowledged_by", alert.acknowledgedBy}};
}

template <typename Item>
void putList(Json &message, const char *key, const std::vector<Item> &items)
{
    for (const Item &item : items)
        message[key].push_back(onWire(item));
}

Json messageOf(const Welcome &welcome)
{
    Json hosts = Json::array();
    for (const auto &[name, identity] : welcome.hosts)
        hosts.push_back({{"name", name}, {"id", identity.id}, {"marks", identity.marks}});
    return {{"type", "welcome"},
            {"version", protocolVersion},
            {"operator", welcome.operatorName},
            {"run", welcome.run},
            {"hosts", hosts}};
}

Json messageOf(const Refusal &refusal)
{
    return {{"type", "refusal"}, {"reason", refusal.reason}, {"lasting", refusal.isLasting}};
}

Json messageOf(const News &news)
{
    Json message = {{"type", "news"}, {"cursor", news.cursor}};
    putList(message, "sessions", news.sessions);
    putList(message, "entries", news.entries);
    putList(message, "usage", news.usage);
    putList(message, "output", news.output);
    putList(message, "alerts", news.alerts);
    if (news.openAlerts)
        message["open_alerts"] = *news.openAlerts;
    if (news.watchedUntil) {
        Json &watched = message["watched_until"] = Json::array();
        for (const auto &[host, until] : *news.watchedUntil)
            watched.push_back(Json::array({host, wireTime(until)}));
    }
    return message;
}

Json messageOf(const Stored &stored)
{
    return {{"type", "stored"}, {"refused", stored.refused}};
}

Json messageOf(const Follow &follow)
{
    return {{"type", "follow"}, {"cursor", follow.cursor}};
}

Json messageOf(const Report &report)
{
    Json message = {{"type", "report"}, {"sent_at", wireTime(report.sentAt)}, {"acknowledged", report.acknowledged}};
    putList(message, "entries", report.entries);
    return message;
}

} // namespace

std::string encode(const RecorderMessage &message)
{
    return toJsonText(std::visit([](const auto &one) { return messageOf(one); }, message));
}

std::string encode(const ConsoleMessage &message)
{
    return toJsonText(std::visit([](const auto &one) { return messageOf(one); }, message));
}

std::string encodeEntry(const ActivityEvent &entry)
{
    return toJsonText(onWire(entry));
}

std::string encodeEntryNews(const std::string &cursor, std::string_view entries)
{
    return fmt::format(R"({{"type":"news","cursor":{},"entries":[{}]}})", toJsonText(cursor), entries);
}

} // namespace sandpiper::team
