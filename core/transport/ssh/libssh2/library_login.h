#pragma once

#include "core/transport/ssh/dial.h"
#include "core/transport/ssh/libssh2/keyring.h"
#include "core/transport/ssh/libssh2/library_session.h"

namespace sandpiper::ssh {

/// Tries what ssh would, in its order, on a session whose host key is trusted, and returns what worked. Fails as
/// Unsupported if the remaining methods need the system's ssh.
[[nodiscard]] Result<std::string> logIn(LibrarySession &session, const Settings &settings, const DialContext &context,
                                        const Call &call);

[[nodiscard]] Failure loginRefused(const Settings &settings, const std::string &detail, bool lacksSomeoneToAsk);
[[nodiscard]] Failure loginCancelled(const Settings &settings);

} // namespace sandpiper::ssh
