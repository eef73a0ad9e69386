#include "core/gate/permission_manager.h"

#include "core/gate/host_permissions.h"
#include "core/permissions/grants.h"

#include <algorithm>
#include <future>

namespace sandpiper {

PermissionManager::PermissionManager(Fleet &fleet)
    : m_fleet(fleet)
{}

Result<void> PermissionManager::answer(const Approval &approval, const ApprovalReply &reply, const Call &call) const
{
    SP_TRY(checkWritable({approval.host, approval.waitsAtHost}));
    SP_TRY(checkReply(reply, approval));
    // The guard that gets the answer records it.
    if (!approval.waitsAtHost)

        return approvalBox().answer(approval.id, reply, call);
    return SP_TRY(m_fleet.host(approval.host))->permissions().answer(approval, reply, call);
}

PermissionManager::Grants PermissionManager::grants(const Call &call) const
{
    const auto grantsAt = [&call](const std::shared_ptr<HostHandle> &host) { return host->permissions().grants(call); };
    std::map<std::string, std::future<Result<std::vector<Grant>>>> asked;
    asked[std::string(localHostName)] = std::async(std::launch::deferred, [&] { return approvalBox().grants(call); });
    for (const FleetMember &member : m_fleet.members()) {
        if (member.handle->hasPolicy())
            asked[member.handle->name()] = std::async(std::launch::async, grantsAt, member.handle);
    }
    Grants found;
    for (auto &[name, answer] : asked) {
        if (const Result<std::vector<Grant>> listed = answer.get())
            std::ranges::copy(*listed, std::back_inserter(found.all));
        else
            found.problems[name] = listed.error();
    }
    return found;
}

Result<void> PermissionManager::revoke(const Grant &grant, const Call &call) const
{
    const std::string summary = "Revoke for " + grant.host + "/" + grant.session + ": " + describe(grant);
    if (!grant.isAtHost)
        return changeHere(summary, [&] { return approvalBox().revoke(grant.id, call); });
    return SP_TRY(m_fleet.host(grant.host))->permissions().revoke(grant.id, summary, call);
}

Result<void> PermissionManager::checkWritable(const RulesPlace &place) const
{
    return place.isHost ? SP_TRY(m_fleet.host(place.name))->checkWritable() : m_fleet.checkWritable();
}

Result<Ruleset> PermissionManager::read(const RulesPlace &place, const Call &call) const
{
    if (!place.isHost)
        return SP_TRY(rulesets().named(place.name)).readRules(call);
    return SP_TRY(m_fleet.host(place.name))->permissions().readRules(call);
}

Result<void> PermissionManager::save(const RulesPlace &place, const Ruleset &wanted, const std::optional<Ruleset> &seen,
                                     const Call &call) const
{
    if (!place.isHost) {
        StoredRuleset stored = SP_TRY(rulesets().named(place.name));
        return changeHere("Save the ruleset " + stored.preset(), [&] { return stored.saveRules(wanted, seen, call); });
    }
    return SP_TRY(m_fleet.host(place.name))->permissions().saveRules(wanted, seen, call);
}

Result<void> PermissionManager::remove(const std::string &name) const
{
    return changeHere("Delete the ruleset " + name, [&] { return rulesets().remove(name); });
}

Result<void> PermissionManager::changeHere(std::string summary, const std::function<Result<void>()> &action) const
{
    SP_TRY(m_fleet.checkWritable());
    SP_TRY(action());
    const std::shared_ptr<HostHandle> here = SP_TRY(m_fleet.host(std::string(localHostName)));
    here->record(activityOf({.host = here->name()}, ActivityKind::Action, Actor::Operator, std::move(summary)));
    return {};
}

} // namespace sandpiper
