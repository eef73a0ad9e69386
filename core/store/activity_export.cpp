#include "core/store/activity_export.h"

#include "core/base/formats/json.h"
#include "core/base/text.h"
#include "core/store/csv.h"

#include <algorithm>

namespace sandpiper {
namespace {

const std::vector<std::string> activityKeys = {
    "id",      "at",       "host",      "session",       "session_id",      "kind",         "actor",
    "summary", "running",  "exit_code", "duration_ms",   "problem",         "source",       "parent",
    "folder",  "decision", "programs",  "changed_files", "changes_certain", "input_tokens", "output_tokens",
    "output",  "operator"};

/// Returns the event's values in the order of the keys.
std::vector<Json> activityValues(const ActivityEvent &event)
{
    const auto unlessZero = [](std::int64_t number) { return number == 0 ? Json() : Json(number); };
    return {event.id,
            formatUtc(event.at),
            event.host,
            orNull(event.sessionName),
            orNull(event.sessionId),
            nameOf(event.kind),
            nameOf(event.actor),
            orNull(event.summary),
            event.phase == Phase::Running,
            orNull(event.exitCode),
            event.duration ? Json(event.duration->count()) : Json(),
            orNull(event.problem),
            nameOf(event.source),
            unlessZero(event.parent),
            orNull(event.folder),
            orNull(event.decision),
            unlessZero(event.programs),
            unlessZero(event.changedFiles),
            event.changedFiles == 0 ? Json() : Json(!event.areChangesGuessed),
            unlessZero(event.tokens.input),
            unlessZero(event.tokens.output),
            orNull(event.output),
            orNull(event.operatorName)};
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
