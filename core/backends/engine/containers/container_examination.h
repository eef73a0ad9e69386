#pragma once

#include "core/backends/engine/engine.h"
#include "core/model/sessions/examination.h"

namespace sandpiper::engine {

class ContainerExamination final : public Examination
{
public:
    ContainerExamination(std::shared_ptr<Engine> engine, std::string id);

    Result<Declaration> declaration(const Call &call) override;
    Result<SessionInfo> makeProbeSandbox(const std::string &allowed, const Call &call) override;
    Result<std::string> addressToListenOn(const Call &call) override;
    Result<void> runWithNetwork(const std::string &script, const Call &call) override;

private:
    std::shared_ptr<Engine> m_engine;
    std::string m_id;
};

} // namespace sandpiper::engine
