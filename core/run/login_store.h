#pragma once

#include "core/catalog/known_agents.h"
#include "core/gate/session_handle.h"

namespace sandpiper::run {

/// Keeps the files of a log-in that an agent has made inside a sandbox, for that agent's next sandboxes. Sandpiper does
/// not read or use them itself. Making this object does no I/O.
class LoginStore
{
public:
    explicit LoginStore(Folders folders);

    /// Returns the agent's kept files, which are none if the user has kept no log-in.
    [[nodiscard]] Result<FileTexts> load(const KnownAgent &agent) const;

    /// Keeps the log-in of the session's agent, and returns that agent's name.
    [[nodiscard]] Result<std::string> keep(SessionHandle &session, const Call &call) const;

    /// Returns the names of the agents that have one.
    [[nodiscard]] std::vector<std::string> list() const;
    [[nodiscard]] Result<void> forget(const std::string &agent) const;

private:
    [[nodiscard]] std::string fileOf(const std::string &agent) const;

    Folders m_folders;
};

} // namespace sandpiper::run
