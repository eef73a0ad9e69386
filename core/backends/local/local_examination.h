#pragma once

#include "core/backends/common/host_context.h"
#include "core/backends/local/sandbox_folder.h"
#include "core/model/sessions/examination.h"

namespace sandpiper::local {

class LocalExamination final : public Examination
{
public:
    LocalExamination(SandboxFolder folder, HostContext context);

    Result<Declaration> declaration(const Call &call) override;
    Result<SessionInfo> makeProbeSandbox(const std::string &allowed, const Call &call) override;
    Result<std::string> addressToListenOn(const Call &) override { return "127.0.0.1"; }
    Result<void> runWithNetwork(const std::string &script, const Call &call) override;

private:
    SandboxFolder m_folder;
    HostContext m_context;
};

} // namespace sandpiper::local
