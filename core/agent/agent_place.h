#pragma once

#include "core/agent/guard.h"
#include "core/agent/mounted_files.h"
#include "core/gate/fleet.h"

namespace sandpiper {

/// The session that an agent's tools work in, and those that are mounted in it. They are looked up for each call, since
/// they may have been stopped or marked read-only meanwhile.
class AgentPlace
{
public:
    struct Reached
    {
        std::shared_ptr<SessionHandle> session;
        std::shared_ptr<MountedFiles> files;
        GuardContext context;
    };

    /// Looks up the sessions. `address` is HOST/SESSION, and each of `mounts` PREFIX=HOST/SESSION. It refuses a place
    /// from which the agent could change `rulesFile` or Sandpiper's own files.
    [[nodiscard]] static Result<AgentPlace> find(Fleet &fleet, const std::string &address,
                                                 const std::vector<std::string> &mounts, const std::string &rulesFile,
                                                 const Call &call);

    /// Returns the session as it was when find() looked it up.
    [[nodiscard]] const SessionInfo &session() const { return m_session; }
    [[nodiscard]] std::vector<std::string> prefixes() const;

    /// Opens the sessions and wakes any that hibernate, as any use by an agent does. A session that an operator has
    /// stopped stays stopped.
    [[nodiscard]] Result<Reached> reach(const Call &call) const;

private:
    AgentPlace(Fleet &fleet, SessionInfo session);

    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> open(const SessionInfo &session, const Call &call) const;

    Fleet *m_fleet;
    SessionInfo m_session;
    std::map<std::string, SessionInfo> m_mounts; ///< By prefix.
};

} // namespace sandpiper
