#include "core/store/activity_export.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/store/csv.h"

namespace sandpiper {
namespace {

const std::vector<std::string> activityKeys = {"id",    "at",      "host",    "session",   "session_id",  "kind",
                                               "actor", "summary", "running", "exit_code", "duration_ms", "problem"};

/// In the order of the keys.
std::vector<Json> activityValues(const ActivityEvent &event)
{
    const auto textOrNull = [](const std::string &text) { return text.empty() ? Json() : Json(text); };
    return {event.id,
            formatUtc(event.at),
            event.host,
            textOrNull(event.sessionName),
            textOrNull(event.sessionId),
            nameOf(event.kind),
            nameOf(event.actor),
            textOrNull(event.summary),
            event.phase == Phase::Running,
            event.exitCode ? Json(*event.exitCode) : Json(),
            event.duration ? Json(event.duration->count()) : Json(),
            textOrNull(event.problem)};
}

std::string csvCellOf(const Json &value)
{
    if (value.is_string())
        return csvCell(value.get<std::string>());
    return value.is_null() ? "" : toJsonText(value);
}

} // namespace

std::string activityAsJson(const ActivityEvent &event)
{
    Json object;
    for (size_t place = 0; const Json &value : activityValues(event))
        object[activityKeys[place++]] = value;
    return toJsonText(object);
}

Result<void> writeActivity(std::span<const ActivityEvent> events, ActivityFormat format, const ByteSink &sink)
{
    if (format == ActivityFormat::Csv)
        SP_TRY(sink(std::string(csvByteOrderMark) + joined(activityKeys, ",") + "\r\n"));
    for (const ActivityEvent &event : events) {
        if (format == ActivityFormat::JsonLines) {
            SP_TRY(sink(activityAsJson(event) + "\n"));
            continue;
        }
        std::vector<std::string> cells;
        std::ranges::transform(activityValues(event), std::back_inserter(cells), csvCellOf);
        SP_TRY(sink(joined(cells, ",") + "\r\n"));
    }
    return {};
}

} // namespace sandpiper
