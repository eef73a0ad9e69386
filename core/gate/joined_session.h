#pragma once

#include "core/model/sessions/session.h"

namespace sandpiper {

/// Opens a service's session together with its container. What `lends` names goes to the container, and the rest to the
/// service.
[[nodiscard]] std::unique_ptr<Session> openJoined(std::unique_ptr<Session> service, std::unique_ptr<Session> container,
                                                  Abilities lends);

} // namespace sandpiper
