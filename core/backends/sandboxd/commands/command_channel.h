#pragma once

#include "core/backends/sandboxd/session_link.h"

namespace sandpiper::sandboxd {

/// Sends one command in whichever dialect the service speaks. It has no input, and its output comes at the end, as
/// text. The service wakes a session for it.
class CommandChannel
{
public:
    explicit CommandChannel(const SessionLink &link);

    /// Runs a command. Only the newer dialect supports `variables`.
    [[nodiscard]] Result<CommandOutcome> send(const Command &command, const Call &call,
                                              const Json &variables = Json::object());

    /// Runs a command of Sandpiper's own, which must succeed; `failure` says what it means if not.
    [[nodiscard]] Result<void> runOwn(std::vector<std::string> argv, const std::string &failure, const Call &call,
                                      const Json &variables = Json::object());

private:
    [[nodiscard]] Result<CommandOutcome> sendRun(const Command &command, const Json &variables,
                                                 Milliseconds maxDuration, const Call &call);
    [[nodiscard]] Result<CommandOutcome> sendExec(const Command &command, Milliseconds maxDuration, const Call &call);

    const SessionLink &m_link;
};

} // namespace sandpiper::sandboxd
