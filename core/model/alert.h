#pragma once

#include "core/model/sessions/session_info.h"

namespace sandpiper {

/// Something that an operator should hear of without having to look.
struct Alert
{
    enum Kind { OutOfMemory, NearLimit, PoolNearlyFull, HostLost, AboutToClose };
    static constexpr std::array kinds = {OutOfMemory, NearLimit, PoolNearlyFull, HostLost, AboutToClose};

    Kind kind = OutOfMemory;
    SessionKey subject; ///< With no id for the host itself.
    std::string text;   ///< One printable sentence that names the subject.

    bool operator==(const Alert &) const = default;
};

/// As in settings and JSON: "out-of-memory".
[[nodiscard]] std::string_view nameOf(Alert::Kind kind);

} // namespace sandpiper
