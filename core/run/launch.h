#pragma once

#include "core/gate/session_terminals.h"

namespace sandpiper::run {

/// How to start an agent in its sandbox. It is stored, so that the agent can be run again, and so has no key and no
/// value of a passed variable.
struct Launch
{
    std::string title;
    std::vector<std::string> argv; ///< As it is run inside.
    std::string description;       ///< The command as the user gave it.
    std::string folder;            ///< Where it starts, inside.
    std::vector<std::string> searchPath;
    std::vector<std::string> passedVariables;   ///< Their values come from the user's environment.
    std::vector<std::string> givenVariables;    ///< Their values were typed, and must be typed again.
    std::map<std::string, std::string> keyUrls; ///< By the key's name.

    [[nodiscard]] static Result<Launch> load(const SessionHandle &session);
    [[nodiscard]] Result<void> save(const SessionHandle &session) const;
};

/// What a Launch leaves out.
struct LaunchSecrets
{
    std::vector<BrokeredKey> keys;
    std::map<std::string, std::string> variables;

    /// Fetches them. Each of `variables` is NAME or NAME=VALUE.
    [[nodiscard]] static Result<LaunchSecrets> of(const Launch &launch, const std::vector<std::string> &variables,
                                                  const HostHandle &host, const Call &call);
};

/// Hands the keys to the running session's gateway, and starts the agent on a kept terminal.
[[nodiscard]] Result<keeper::Attachment> launchAgent(SessionHandle &session, const Launch &launch,
                                                     const LaunchSecrets &secrets, const keeper::Viewer &viewer,
                                                     const Call &call);

/// Starts the agent as it was first started, unless it is still running.
[[nodiscard]] Result<keeper::Attachment> launchAgentAgain(SessionHandle &session,
                                                          const std::vector<std::string> &variables,
                                                          const keeper::Viewer &viewer, const Call &call);

} // namespace sandpiper::run
