#pragma once

#include "core/gate/session_handle.h"

namespace sandpiper {

/// Makes a port of a session answer on this computer's loopback, and nowhere else.
class PortForward
{
public:
    static constexpr int maxConnections = 32;

    /// Starts to listen. Without `localPort` it takes the same number if that is free, and otherwise any.
    [[nodiscard]] static Result<std::shared_ptr<PortForward>> open(std::shared_ptr<SessionHandle> session, int port,
                                                                   std::optional<int> localPort);

    [[nodiscard]] int localPort() const { return m_localPort; }

    /// Carries connections until the call ends. `failed` is told of each one that could not be made, from any thread.
    [[nodiscard]] Result<void> serve(const std::function<void(const Error &)> &failed, const Call &call);

private:
    std::shared_ptr<SessionHandle> m_session;
    int m_port = 0;
    int m_localPort = 0;
    Descriptor m_listener;
};

} // namespace sandpiper
