#pragma once

#include "core/backends/sandboxd/service.h"

namespace sandpiper {

[[nodiscard]] std::unique_ptr<Session> openServiceSession(std::shared_ptr<Service> service, const SessionInfo &info);

} // namespace sandpiper
