#pragma once

#include "core/gate/session_handle.h"

namespace sandpiper {

/// Brings the journal up to date with what the session's observer has seen, and with the transcripts of the agents in
/// it. It only reads the session, and does nothing where that would wake it or reset its idle timer.
[[nodiscard]] Result<void> recordTranscripts(SessionHandle &session, const Call &call);

} // namespace sandpiper
