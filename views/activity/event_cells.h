#pragma once

#include "core/model/activity.h"
#include "views/common/widgets/list_model.h"

namespace sandpiper {

/// How an event looks in Activity.

[[nodiscard]] Cell actorCell(const ActivityEvent &event);
[[nodiscard]] Cell whatCell(const ActivityEvent &event);
[[nodiscard]] Cell filesCell(const ActivityEvent &event);
[[nodiscard]] Cell outcomeCell(const ActivityEvent &event);
[[nodiscard]] Cell tookCell(const ActivityEvent &event);
[[nodiscard]] Cell sourceCell(ActivitySource source);
/// Returns all that is known of the event, as lines of plain text.
[[nodiscard]] QStringList linesAbout(const ActivityEvent &event);
/// Returns untrusted text as lines to show.
[[nodiscard]] QStringList shownLines(std::string_view text);

} // namespace sandpiper
