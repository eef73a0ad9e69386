#pragma once

#include "core/base/system/descriptor.h"

namespace sandpiper {

/// A port on this computer that only notes whether anyone has connected. It is all that a network probe aims at.
class Listener
{
public:
    /// Fails unless the address is one of this computer's own.
    [[nodiscard]] static Result<Listener> on(const std::string &address);

    /// "ADDRESS:PORT".
    [[nodiscard]] std::string place() const;

    /// Shell scripts that connect to it, directly or through a gateway, with whichever usual program they find.
    [[nodiscard]] std::string knockScript() const;
    [[nodiscard]] std::string knockByProxyScript() const;

    [[nodiscard]] bool wasReached() const;

private:
    Descriptor m_socket;
    std::string m_address;
    int m_port = 0;
};

} // namespace sandpiper
