#pragma once

#include "core/transport/ssh/connection.h"
#include "core/transport/ssh/settings.h"

namespace sandpiper::ssh {

class LibrarySession;

/// Hands a session that has logged in to a thread of its own, which serves its channels in turn and keeps it alive.
[[nodiscard]] std::shared_ptr<Connection> runSession(std::unique_ptr<LibrarySession> session, const Settings &settings,
                                                     Variables variables);

} // namespace sandpiper::ssh
