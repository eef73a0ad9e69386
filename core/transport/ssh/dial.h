#pragma once

#include "core/base/system/environment.h"
#include "core/model/hosts/connection_step.h"
#include "core/model/hosts/question.h"
#include "core/transport/ssh/connection.h"
#include "core/transport/ssh/settings.h"

namespace sandpiper::ssh {

class Keyring;

/// Holds what every way of connecting needs.
struct DialContext
{
    const Environment &environment;
    Keyring &keyring;
    Asker ask; ///< Empty if nobody can be asked.
};

struct Dialled
{
    std::shared_ptr<Connection> connection;
    std::string whySystemSsh; ///< Empty if libssh2 made the connection.
};

/// Connects as ssh would, with libssh2 if it can. A failure of kind Denied means that an automatic retry is pointless.
[[nodiscard]] Result<Dialled> dial(const Address &address, const DialContext &context, const StepSink &steps,
                                   const Call &call);

// These connect with libssh2 and with the system's ssh. The first fails as Unsupported, with the reason, where only the
// second can work.
[[nodiscard]] Result<std::shared_ptr<Connection>> dialWithLibrary(const Route &route, const DialContext &context,
                                                                  const StepSink &steps, const Call &call);
[[nodiscard]] Result<std::shared_ptr<Connection>> dialWithSystemSsh(const Route &route, const DialContext &context,
                                                                    const StepSink &steps, const Call &call);

/// A server may wait for a second factor on a phone. This timeout is sshd's default.
constexpr Milliseconds loginTimeout = 2min;

namespace step {
inline const std::string resolve = "Resolve";
inline const std::string connect = "Connect";
inline const std::string hostKey = "Host key";
inline const std::string logIn = "Log in";
} // namespace step

[[nodiscard]] Failure serverIsSilent(const Settings &settings);

} // namespace sandpiper::ssh
