#pragma once

#include "core/base/call.h"
#include "core/transport/ssh/libssh2/public_key.h"

#include <vector>

namespace sandpiper::ssh {

/// An SSH agent. libssh2's own client offers no deadline, and cannot be cancelled.
class Agent
{
public:
    explicit Agent(std::string socket)
        : m_socket(std::move(socket))
    {}

    [[nodiscard]] Result<std::vector<PublicKey>> keys(const Call &call) const;

    /// Signs `bytes` and returns the bare signature, without the name of its algorithm.
    [[nodiscard]] Result<std::string> sign(const PublicKey &key, const std::string &algorithm, std::string_view bytes,
                                           const Call &call) const;

private:
    [[nodiscard]] Result<std::string> ask(const std::string &packet, std::uint8_t expected, const Call &call) const;

    std::string m_socket;
};

} // namespace sandpiper::ssh
