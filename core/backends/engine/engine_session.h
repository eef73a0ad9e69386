#pragma once

#include "core/backends/engine/engine.h"
#include "core/model/session.h"

namespace sandpiper {

[[nodiscard]] std::unique_ptr<Session> openContainer(std::shared_ptr<Engine> engine, const SessionInfo &info);

} // namespace sandpiper
