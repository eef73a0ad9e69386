#pragma once

#include "core/model/activity.h"
#include "core/model/bytes.h"

#include <span>

namespace sandpiper {

enum class ActivityFormat { JsonLines, Csv };

/// Returns the event as one JSON object on one line.
[[nodiscard]] std::string activityAsJson(const ActivityEvent &event);

/// Writes the events. CSV has a byte order mark and a heading row, and no cell that a spreadsheet would take for a
/// formula.
[[nodiscard]] Result<void> writeActivity(std::span<const ActivityEvent> events, ActivityFormat format,
                                         const ByteSink &sink);

} // namespace sandpiper
