#pragma once

#include "core/model/sessions/session_info.h"

namespace sandpiper {

/// Something that an operator should be notified of.
struct Alert
{
    enum Kind { OutOfMemory, NearLimit, PoolNearlyFull, HostLost, AboutToClose, AgentWaiting, AgentFinished };
    static constexpr std::array kinds = {OutOfMemory,  NearLimit,    PoolNearlyFull, HostLost,
                                         AboutToClose, AgentWaiting, AgentFinished};

    Kind kind = OutOfMemory;
    SessionKey subject; ///< With no id for the host itself.
    std::string text;   ///< One printable sentence that names the subject.
    Timestamp since;    ///< For an alert that is news each time that it arises, when it did.

    bool operator==(const Alert &) const = default;
};

/// Returns the kind's name in settings and JSON, such as "out-of-memory".
[[nodiscard]] std::string_view nameOf(Alert::Kind kind);

} // namespace sandpiper
