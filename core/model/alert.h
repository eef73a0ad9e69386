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

    // Set if the team's recorder has raised it too.
    std::int64_t teamId = 0;
    std::string acknowledgedBy;
    bool isBeingAcknowledged = false; ///< This user has acknowledged it, and the team's recorder has yet to hear.
    bool isFetched = false;           ///< This row is the team recorder's, which alone can resolve it.

    /// Returns what tells it from the other alerts that are open at the same time.
    [[nodiscard]] Identity identity() const { return {kind, subject, since}; }
    /// Returns whether it has been silenced here, or somebody in the team has taken it on.
    [[nodiscard]] bool isQuiet() const { return isSilenced || !acknowledgedBy.empty(); }
    /// Returns "raised", "acknowledged", "silenced" or "resolved".
    [[nodiscard]] std::string_view stateName() const;

    bool operator==(const Alert &) const = default;
};

/// Returns the kind's name in settings and JSON, such as "out-of-memory".
[[nodiscard]] std::string_view nameOf(Alert::Kind kind);
[[nodiscard]] std::optional<Alert::Kind> alertKindNamed(std::string_view name);

} // namespace sandpiper
