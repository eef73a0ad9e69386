#include "core/gate/joined_session.h"

#include <algorithm>

namespace sandpiper {
namespace {

class JoinedSession final : public Session, Lifecycle, Meter
{
public:
    JoinedSession(std::unique_ptr<Session> service, std::unique_ptr<Session> container, Abilities lends)
        : m_service(std::move(service))
        , m_container(std::move(container))
        , m_lends(lends)
    {}

    Result<SessionDetails> details(const Call &call) override
    {
        SessionDetails fromService = SP_TRY(m_service->details(call));
        Result<SessionDetails> both = m_container->details(call);
        if (!both)
            return fromService;
        // The container's facts are what is in force, and the service's only what its policy says now.
        for (const Fact &fact : fromService.facts) {
            if (std::ranges::count(both->facts, fact.name, &Fact::name) == 0)
                both->facts.push_back(fact);
        }
        both->policyLimits = std::move(fromService.policyLimits);
        return both;
    }

    Result<std::string> setNetworkCut(bool isCut, const Call &call) override
    {
        const std::string measured = SP_TRY(m_container->setNetworkCut(isCut, call));
        return isCut ? measured
                           + " If the service replaces the container, as after hibernating it, the new one has the "
                             "usual network."
                     : measured;
    }

    Examination *examination() override { return sideFor(Ability::Processes).examination(); }
    Lifecycle *lifecycle() override { return this; }
    Commands *commands() override { return sideFor(Ability::Commands).commands(); }
    Terminals *terminals() override { return sideFor(Ability::Terminal).terminals(); }
    Files *liveFiles() override { return sideFor(Ability::LiveFiles).liveFiles(); }
    Files *storedFiles() override { return sideFor(Ability::StoredFiles).storedFiles(); }
    Logs *logs() override { return m_container->logs(); }
    Meter *meter() override { return this; }

private:
    Session &sideFor(Ability ability) const { return m_lends.has(ability) ? *m_container : *m_service; }

    Result<void> change(Ability action, const Call &call) override
    {
        return sideFor(action).lifecycle()->change(action, call);
    }
    Result<Usage> usage(const Call &call) override { return sideFor(Ability::Usage).meter()->usage(call); }
    Result<std::vector<Process>> processes(const Call &call) override { return m_container->meter()->processes(call); }
    Result<std::vector<Process>> processesInside(const Call &call) override
    {
        return m_container->meter()->processesInside(call);
    }
    Result<void> signal(const Process &process, const std::string &name, const Call &call) override
    {
        return m_container->meter()->signal(process, name, call);
    }

    /// An engine on another computer does not see the workspace, and the service sees nothing else.
    Result<std::uint64_t> diskUsed(const Call &call) override
    {
        const Result<std::uint64_t> workspace = m_service->meter()->diskUsed(call);
        const Result<std::uint64_t> container = m_container->meter()->diskUsed(call);
        if (!workspace)
            return m_lends.has(Ability::StoredFiles) ? container : workspace;
        return std::max(*workspace, container.value_or(0));
    }

    std::unique_ptr<Session> m_service;
    std::unique_ptr<Session> m_container;
    Abilities m_lends;
};

} // namespace

std::unique_ptr<Session> openJoined(std::unique_ptr<Session> service, std::unique_ptr<Session> container,
                                    Abilities lends)
{
    return std::make_unique<JoinedSession>(std::move(service), std::move(container), lends);
}

} // namespace sandpiper
