#pragma once

#include "core/transport/ssh/settings.h"

namespace sandpiper::ssh {

/// Remembers the servers with which ssh agrees on a key exchange that libssh2 lacks. Finding that out takes a
/// connection that does not log in, and sshd penalises those.
class ExchangeMemory
{
public:
    explicit ExchangeMemory(const Environment &environment);

    /// Returns the name of the exchange, or an empty string if the server is not known for one.
    [[nodiscard]] std::string recall(const Settings &server) const;
    void remember(const Settings &server, const std::string &exchange, const Call &call) const;

private:
    std::string m_folder;
};

} // namespace sandpiper::ssh
