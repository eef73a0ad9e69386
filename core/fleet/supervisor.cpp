#include "core/fleet/supervisor.h"

namespace sandpiper {

Supervisor::Supervisor(Fleet &fleet)
    : m_fleet(fleet)
{}

Result<std::vector<Approval>> Supervisor::waitingAt(HostHandle &host, const Call &call)
{
    Approvals *approvals = SP_TRY(host.backend())->approvals();
    return approvals ? approvals->waiting(call) : std::vector<Approval>();
}

// The guard that gets the answer puts it on record.
Result<void> Supervisor::answer(const Approval &approval, Answer answer, const Call &call) const
{
    SP_TRY(checkWritable({approval.host, approval.waitsAtHost}));
    if (!approval.waitsAtHost)
        return approvalBox().answer(approval.id, answer, call);
    const std::shared_ptr<HostHandle> host = SP_TRY(m_fleet.host(approval.host));
    Approvals *approvals = SP_TRY(host->backend())->approvals();
    return approvals ? approvals->answer(approval.id, answer, call) : noLongerWaiting();
}

Result<void> Supervisor::checkWritable(const RulesPlace &place) const
{
    return place.isHost ? SP_TRY(m_fleet.host(place.name))->checkWritable() : m_fleet.checkWritable();
}

Result<Rules *> Supervisor::rulesOf(HostHandle &host)
{
    if (Rules *rules = SP_TRY(host.backend())->rules())
        return rules;
    return fail(ErrorKind::Unsupported, host.name() + " has no rules of its own.", {},
                "A service that “sandpiperctl serve” runs has.");
}

Result<Ruleset> Supervisor::read(const RulesPlace &place, const Call &call) const
{
    if (!place.isHost)
        return SP_TRY(rulesets().named(place.name)).readRules(call);
    const std::shared_ptr<HostHandle> host = SP_TRY(m_fleet.host(place.name));
    return SP_TRY(rulesOf(*host))->readRules(call);
}

Result<void> Supervisor::save(const RulesPlace &place, const Ruleset &wanted, const std::optional<Ruleset> &seen,
                              const Call &call) const
{
    if (!place.isHost) {
        StoredRuleset stored = SP_TRY(rulesets().named(place.name));
        return changeHere("Save the ruleset " + stored.preset(), [&] { return stored.saveRules(wanted, seen, call); });
    }
    const std::shared_ptr<HostHandle> host = SP_TRY(m_fleet.host(place.name));
    Rules *rules = SP_TRY(rulesOf(*host));
    return host->change("Change the rules", [&] { return rules->saveRules(wanted, seen, call); });
}

Result<void> Supervisor::remove(const std::string &name) const
{
    return changeHere("Delete the ruleset " + name, [&] { return rulesets().remove(name); });
}

Result<void> Supervisor::changeHere(std::string summary, const std::function<Result<void>()> &action) const
{
    SP_TRY(m_fleet.checkWritable());
    SP_TRY(action());
    const std::shared_ptr<HostHandle> here = SP_TRY(m_fleet.host(std::string(localHostName)));
    here->record(activityOf({.host = here->name()}, ActivityKind::Action, Actor::Operator, std::move(summary)));
    return {};
}

} // namespace sandpiper
