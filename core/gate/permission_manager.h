#pragma once

#include "core/gate/fleet.h"
#include "core/permissions/approval_box.h"
#include "core/permissions/stored_ruleset.h"

namespace sandpiper {

/// One of this computer's rulesets, or that of a host.
struct RulesPlace
{
    std::string name;
    bool isHost = false;

    auto operator<=>(const RulesPlace &) const = default;
};

/// Rules and approvals behind the gate, wherever they are kept; see HostHandle.
class PermissionManager
{
public:
    explicit PermissionManager(Fleet &fleet);

    [[nodiscard]] RulesetStore rulesets() const { return RulesetStore(m_fleet.folders().settings); }
    [[nodiscard]] ApprovalBox approvalBox() const { return ApprovalBox(m_fleet.folders().data); }

    [[nodiscard]] Result<void> answer(const Approval &approval, const ApprovalReply &reply, const Call &call) const;

    struct Grants
    {
        std::vector<Grant> all;
        std::map<std::string, Error> problems; ///< Keyed by the host that could not be queried.
    };

    /// Returns the grants that are stored on this computer, and those of every service.
    [[nodiscard]] Grants grants(const Call &call) const;
    [[nodiscard]] Result<void> revoke(const Grant &grant, const Call &call) const;

    /// Fails if the rules at `place` may not be changed. Does no I/O.
    [[nodiscard]] Result<void> checkWritable(const RulesPlace &place) const;

    [[nodiscard]] Result<Ruleset> read(const RulesPlace &place, const Call &call) const;

    /// Saves a ruleset. Fails as Conflict unless the stored one still equals `seen`, which is nullopt for a new
    /// ruleset.
    [[nodiscard]] Result<void> save(const RulesPlace &place, const Ruleset &wanted, const std::optional<Ruleset> &seen,
                                    const Call &call) const;
    [[nodiscard]] Result<void> remove(const std::string &name) const;

private:
    [[nodiscard]] Result<void> changeHere(std::string summary, const std::function<Result<void>()> &action) const;

    Fleet &m_fleet;
};

} // namespace sandpiper
