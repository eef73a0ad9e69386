#pragma once

#include "core/model/sessions/session_info.h"
#include "core/store/join_log.h"

#include <map>
#include <span>

namespace sandpiper {

/// Works out which of the sessions that hosts report are one sandbox: a container that several hosts reach, and a
/// service's session with its container.

/// Returns a key that is equal for all sessions that may be one sandbox, or an empty string if there can be no other.
[[nodiscard]] std::string joinKeyOf(const SessionInfo &session);

struct SessionJoins
{
    std::map<SessionKey, SessionInfo> joined; ///< Services' sessions, with what their containers add.
    std::map<SessionKey, SessionKey> owners;  ///< For each session that gets no row, the one that stands for it.
};

/// Of several hosts that reach one container, the first among `sessions` is used. What is in doubt is not joined.
[[nodiscard]] SessionJoins findJoins(std::span<const SessionInfo *const> sessions);

/// Says of a service's session whose sandbox is down how its container ended.
void noteContainerEnd(SessionInfo &session, const JoinLog::Ending &ending);

} // namespace sandpiper
