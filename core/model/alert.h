#pragma once

#include "core/model/sessions/session_info.h"

#include <optional>
#include <tuple>

namespace sandpiper {

/// Something that an operator should be notified of.
struct Alert
{
    enum Kind {
        OutOfMemory,
        NearLimit,
        PoolNearlyFull,
        HostLost,
        AboutToClose,
        AgentWaiting,
        AgentFinished,
        SustainedCpu,
        GrowingDisk,
        FailedExit,
        ServiceRestarted,
        ApprovalWaiting,
        PolicyDrift,
        ContainmentEnded,
    };
    static constexpr std::array kinds = {
        OutOfMemory,  NearLimit,   PoolNearlyFull, HostLost,         AboutToClose,    AgentWaiting, AgentFinished,
        SustainedCpu, GrowingDisk, FailedExit,     ServiceRestarted, ApprovalWaiting, PolicyDrift,  ContainmentEnded};

    using Identity = std::tuple<Kind, SessionKey, Timestamp>;

    Kind kind = OutOfMemory;
    SessionKey subject; ///< With no id for the host itself.
    std::string text;   ///< One printable sentence that names the subject.
    Timestamp since;    ///< For an alert that is news each time that it arises, when it did.
    std::string tenant;

    // Set once it has been raised.
    std::int64_t id = 0;
    Timestamp raisedAt;
    std::optional<Timestamp> resolvedAt;
    bool isSilenced = false;

    /// Returns what tells it from the other alerts that are open at the same time.
    [[nodiscard]] Identity identity() const { return {kind, subject, since}; }
    /// Returns "raised", "silenced" or "resolved".
    [[nodiscard]] std::string_view stateName() const
    {
        return resolvedAt ? "resolved" : isSilenced ? "silenced" : "raised";
    }

    bool operator==(const Alert &) const = default;
};

/// Returns the kind's name in settings and JSON, such as "out-of-memory".
[[nodiscard]] std::string_view nameOf(Alert::Kind kind);
[[nodiscard]] std::optional<Alert::Kind> alertKindNamed(std::string_view name);

} // namespace sandpiper
