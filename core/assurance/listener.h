#pragma once

#include "core/base/system/descriptor.h"

namespace sandpiper {

/// Listens on a port of this computer, and only records whether anyone has connected. It is the only target of network
/// probes.
class Listener
{
public:
    /// Starts listening. Fails unless the address is one of this computer's own.
    [[nodiscard]] static Result<Listener> on(const std::string &address);

    /// Returns "ADDRESS:PORT".
    [[nodiscard]] std::string place() const;

    /// These return shell scripts that connect to the listener, directly or through a gateway, with whichever common
    /// program they find.
    [[nodiscard]] std::string knockScript() const;
    [[nodiscard]] std::string knockByProxyScript() const;

    [[nodiscard]] bool wasReached() const;

private:
    Descriptor m_socket;
    std::string m_address;
    int m_port = 0;
};

} // namespace sandpiper
