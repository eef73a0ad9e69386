#pragma once

#include "core/base/formats/json.h"
#include "core/model/sessions/session.h"

namespace sandpiper::daytona {

/// Returns whether the sandbox still exists. Daytona keeps reporting a sandbox for a while after destroying it.
[[nodiscard]] bool isPresent(JsonView sandbox);

/// Describes a sandbox as a session. Only the toolbox knows the work directory, and asking it counts as use. So for a
/// sandbox that others made it is `workDir` if that is given, and otherwise a guess.
[[nodiscard]] SessionInfo sessionOf(JsonView sandbox, const std::string &workDir);

[[nodiscard]] SessionDetails detailsOf(JsonView sandbox);

} // namespace sandpiper::daytona
