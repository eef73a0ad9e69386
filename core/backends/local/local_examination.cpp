#include "core/backends/local/local_examination.h"

#include "core/backends/local/bubblewrap.h"
#include "core/backends/local/local_host.h"
#include "core/backends/local/local_profile.h"
#include "core/base/system/child_process.h"
#include "core/gateway/gateway.h"

namespace sandpiper::local {

LocalExamination::LocalExamination(SandboxFolder folder, HostContext context)
    : m_folder(std::move(folder))
    , m_context(std::move(context))
{}

Result<Declaration> LocalExamination::declaration(const Call &)
{
    const SandboxRecord record = SP_TRY(m_folder.load());
    const std::vector<Mount> mounts = SP_TRY(sandboxMounts(m_folder, record, m_context));
    const NetworkRules network = gateway::rulesInForce(gatewayOf(m_folder, record, m_context));
    Declaration declared{"bubblewrap, with this computer's programs",
                         record.held.limits,
                         mounts,
                         sandboxEnvironment(record.profile),
                         exposuresOnLocal(record, network),
                         record.profile.network.hasAllowlist()};
    for (const std::string &place : sandboxFittings())
        declared.mounts.push_back({place});
    if (const Result<InitConnection> init = m_folder.connect())
        declared.process = init->process;
    return declared;
}

Result<SessionInfo> LocalExamination::makeProbeSandbox(const std::string &allowed, const Call &call)
{
    Profile profile = SP_TRY(m_folder.load()).profile;
    profile.mounts.clear();
    profile.mountsProject = false;
    if (profile.network.hasAllowlist())
        profile.network = {NetworkAccess::Allowlist, {allowed}};
    std::erase_if(profile.environment, [](const auto &variable) { return variable.first != "HOME"; });
    return makeLocalHost(m_context)->create({.name = throwAwayName(), .profile = profile}, call);
}

Result<void> LocalExamination::runWithNetwork(const std::string &script, const Call &call)
{
    const Environment alike({{"PATH", std::string(localPath)}});
    return runForOutput({"/bin/sh", "-c", script}, {}, alike, call.within(10s)).map([](const ProgramOutput &) {});
}

} // namespace sandpiper::local
