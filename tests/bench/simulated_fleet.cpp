#include "tests/bench/simulated_fleet.h"

#include "core/backends/engine/api/engine_client.h"
#include "tests/support/outsider.h"
#include "tests/support/real_service.h"

namespace sandpiper::test {
namespace {

/// A real container's description and statistics.
Result<Json> realAnswers()
{
    Outsider agent("docker");
    const std::string id = SP_TRY(agent.start(uniqueName(), R"({"Labels": {"dev.lcode.sandbox": "1"}})"));
    engine::EngineClient client({"http://engine", engineUrl("docker").substr(strlen("unix://"))});
    Json answers;
    answers["container"] = SP_TRY(client.get("/containers/" + id + "/json", {}));
    answers["stats"] = SP_TRY(client.get("/containers/" + id + "/stats?stream=0&one-shot=1", {}));
    return answers;
}

} // namespace

SimulatedFleet::~SimulatedFleet()
{
    m_process.kill();
    m_process.waitForFinished();
}

Result<void> SimulatedFleet::start(Fleet &fleet, int hosts, int sessions, int eventsPerSecond)
{
    const Json models = SP_TRY(realAnswers());
    m_process.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    m_process.start("python3", {QString(SANDPIPER_RIG) + "/../bench/simulated_fleet.py", QString::number(hosts),
                                QString::number(sessions), QString::number(eventsPerSecond)});
    for (int number = 0; const double port : SP_TRY(askLine(m_process, toJsonText(models)))) {
        const HostConfig engine{fmt::format("engine-{}", port), fmt::format("tcp://127.0.0.1:{}", port)};
        const HostConfig service{.name = fmt::format("service-{}", port),
                                 .url = fmt::format("http://127.0.0.1:{}", port),
                                 .options = {{token_option::variable, serviceTokenVariable}}};
        SP_TRY(fleet.saveHost(number++ % 5 == 4 ? service : engine, {}, {}));
    }
    return {};
}

} // namespace sandpiper::test
