#include "tests/support/outsider.h"

#include "core/backends/engine/api/engine_client.h"
#include "core/backends/engine/api/frames.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "tests/support/real_sshd.h"

#include <QByteArray>

namespace sandpiper::test {

std::string engineUrl(const std::string &kind)
{
    return qgetenv(kind == "docker" ? "SANDPIPER_TEST_DOCKER_HOST" : "SANDPIPER_TEST_PODMAN_HOST").toStdString();
}

std::string whyNoEngine(const std::string &kind)
{
    if (testImage().empty())
        return "there is no test image: it takes tests/rig/with-servers, busybox, curl and jq";
    if (!engineUrl(kind).empty())
        return {};
    return kind == "docker" ? "SANDPIPER_TEST_DOCKER_HOST names no Docker Engine"
                            : "no Podman: " + qgetenv("SANDPIPER_TEST_NO_PODMAN").toStdString();
}

std::string testImage()
{
    return qgetenv("SANDPIPER_TEST_IMAGE").toStdString();
}

std::string imageWithoutShell()
{
    return qgetenv("SANDPIPER_TEST_BARE_IMAGE").toStdString();
}

std::string baseImage()
{
    return qgetenv("SANDPIPER_TEST_BASE_IMAGE").toStdString();
}

std::string whyNoImagesToMake()
{
    if (baseImage().empty())
        return "there is no image to build on: it takes apt, git and python3-venv";
    return qEnvironmentVariableIsEmpty("SANDPIPER_TEST_REGISTRY")
               ? "there is no registry: it takes docker-registry and socat"
               : "";
}

Result<std::string> publishImage()
{
    const std::string repository = uniqueName();
    SP_TRY(runProgram(SANDPIPER_RIG "/publish", {repository.c_str(), "1"}));
    return qgetenv("SANDPIPER_TEST_REGISTRY").toStdString() + "/" + repository + ":1";
}

std::string uniqueName()
{
    return "sandpiper-test-" + randomHex(8);
}

Outsider::Outsider(const std::string &kind)
    : m_client(std::make_unique<engine::EngineClient>(
          HttpEndpoint{"http://engine", engineUrl(kind).substr(strlen("unix://"))}))
{}

Outsider::~Outsider()
{
    for (const std::string &container : m_made)
        remove(container);
    for (const std::string &image : m_images)
        ignoreFailure(m_client->send({.method = "DELETE", .target = "/images/" + urlEscaped(image)}, {}));
}

Result<std::string> Outsider::start(const std::string &name, const std::string &settings)
{
    Json body = {{"Image", testImage()},
                 {"Cmd", {"sleep", "infinity"}},
                 {"WorkingDir", "/workspace"},
                 {"HostConfig", {{"NetworkMode", "none"}, {"Init", true}}}};
    body.merge_patch(Json::parse(settings));
    const Json created = SP_TRY(m_client->post("/containers/create?name=" + name, body, {}));
    std::string id = m_made.emplace_back(JsonView(created)["Id"].text());
    SP_TRY(act(id, "start"));
    return id;
}

Result<std::string> Outsider::run(const std::string &container, const std::string &script)
{
    const Json command = {{"Cmd", {"sh", "-c", script}}, {"AttachStdout", true}, {"AttachStderr", true}};
    const Json created = SP_TRY(m_client->post("/containers/" + container + "/exec", command, {}));
    const auto stream =
        SP_TRY(m_client->upgrade("/exec/" + JsonView(created)["Id"].text() + "/start", Json::object(), {}));

    std::string output;
    const ByteSink collect = collectInto(output, mebibyte);
    const auto source = [&stream](std::span<char> buffer, const Call &call) { return stream->read(buffer, call); };
    SP_TRY(engine::FrameSplitter(collect, collect).drain(source, Call().within(60s)));
    return output;
}

Result<void> Outsider::act(const std::string &container, const std::string &action)
{
    SP_TRY(m_client->post("/containers/" + container + "/" + action, {}, {}));
    return {};
}

std::string Outsider::fact(const std::string &container, const std::string &pointer)
{
    Json facts = m_client->get("/containers/" + container + "/json", {}).value_or(Json());
    return facts[Json::json_pointer(pointer)].dump();
}

Result<void> Outsider::moveToNetwork(const std::string &container, const std::string &from, const std::string &to)
{
    const Json which = {{"Container", container}};
    SP_TRY(m_client->post("/networks/" + from + "/disconnect", which, {}));
    SP_TRY(m_client->post("/networks/" + to + "/connect", which, {}));
    return {};
}

Result<std::string> Outsider::imageFrom(const std::string &container, const std::vector<std::string> &instructions)
{
    std::string target = "/commit?container=" + container;
    for (const std::string &instruction : instructions)
        target += "&changes=" + urlEscaped(instruction);
    const Json made = SP_TRY(m_client->send({"POST", target, "application/json", "{}"}, Call().within(2min)));
    return m_images.emplace_back(JsonView(made)["Id"].text());
}

void Outsider::remove(const std::string &container)
{
    ignoreFailure(act(container, "unpause"));
    ignoreFailure(act(container, "kill"));
    ignoreFailure(m_client->send({.method = "DELETE", .target = "/containers/" + container + "?force=1&v=1"}, {}));
}

} // namespace sandpiper::test
