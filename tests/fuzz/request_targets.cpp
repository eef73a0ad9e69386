// What agents and their clients ask of us. The session is a scratch folder, in which nothing can be run.

#include "core/agent/agent_tools.h"
#include "core/agent/mcp_server.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/service/routes/route.h"
#include "tests/fuzz/targets.h"

#include <fcntl.h>

namespace sandpiper::fuzz {
namespace {

constexpr const char *requestToken = "a-token-that-is-long-enough";

class ServedFolder
{
public:
    ServedFolder()
    {
        require(savePrivateFile(m_scratch.file("root/s/workspace/a.txt"), "one\ntwo\n").has_value());
        require(m_fleet.saveHost({"folder", "file://" + m_scratch.file("root/s")}, {}, {}) && m_fleet.reload());
        const Environment variables({{"SANDBOXD_TOKEN", std::string("not-") + requestToken},
                                     {"SANDBOXD_OPERATOR_TOKEN", requestToken},
                                     {"SANDBOXD_WORKSPACE_ROOT", m_scratch.file("root")}});
        m_parts.emplace(service::Settings::from(variables, m_fleet.runtimes()).value(),
                        service::StateStore::open(m_scratch.file("state")).value(), m_fleet.host("folder").value(),
                        rulesIn("served.json"), approvals(), 1ms, std::stop_token());
        require(m_parts->policy.restore().has_value());
    }

    [[nodiscard]] static ServedFolder &instance()
    {
        static ServedFolder one;
        return one;
    }

    [[nodiscard]] AgentPlace place() { return AgentPlace::find(m_fleet, "folder/workspace", {}, {}, {}).value(); }
    [[nodiscard]] Guard &guard() { return m_guard; }
    [[nodiscard]] service::Parts &parts() { return m_parts.value(); }

private:
    [[nodiscard]] ApprovalBox approvals() const { return ApprovalBox(m_scratch.file("state")); }
    [[nodiscard]] StoredRuleset rulesIn(const char *name) const
    {
        return StoredRuleset(m_scratch.file(name), StoredRuleset::unrestricted);
    }

    ScratchFolder m_scratch = ScratchFolder::make().value();
    Fleet m_fleet{Environment({{"SANDPIPER_HOME", m_scratch.file("home")}, {"SANDPIPER_NO_DISCOVERY", "1"}})};
    Guard m_guard{rulesIn("tools.json"), approvals(), 1ms};
    std::optional<service::Parts> m_parts;
};

bool readMcpMessages(const std::string &lines)
{
    ServedFolder &served = ServedFolder::instance();
    const std::string answers = fileWith(lines) + ".answers";
    const Descriptor input(open(fileWith(lines).c_str(), O_RDONLY | O_CLOEXEC));
    const Descriptor output(open(answers.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    require(serveTools(served.place(), served.guard(), input.get(), output.get(), {}).has_value());
    const std::string said = readFile(answers, gibibyte).value();
    for (const std::string &line : split(said, '\n'))
        require(parseJson(line).has_value());
    return contains(said, "\"result\"");
}

bool readToolCall(const std::string &text)
{
    const Json call = parseJson(text).value_or(Json());
    const std::string name = JsonView(call)["name"].text();
    if (!AgentTools::knows(name))
        return false;
    ServedFolder &served = ServedFolder::instance();
    const Json result = AgentTools(served.place(), served.guard()).use(name, call.value("arguments", Json()), {});
    require(JsonView(result)["content"].isList());
    return !JsonView(result)["isError"].isTrue();
}

/// A method, a path and a body, with blanks between.
bool readServiceRequest(const std::string &text)
{
    const std::vector<std::string> words = split(text, ' ');
    if (words.size() < 2)
        return false;
    service::WebRequest request{.method = words[0],
                                .path = words[1],
                                .token = requestToken,
                                .body = joined({words.begin() + 2, words.end()}, " ")};
    const service::Admission admission = service::admit(ServedFolder::instance().parts(), request);
    const service::WebReply reply = admission.work ? admission.work(request) : admission.refusal;
    // That is what an exception becomes. The words alone prove nothing, as a refusal may quote the request.
    require(reply.status != 500 || !contains(reply.body, "its log says why"));
    return reply.status == 200;
}

} // namespace

Targets requestTargets()
{
    return {
        {"mcp",
         {readMcpMessages,
          {jsonSeed("{'id': 1, 'method': 'initialize', 'params': {'protocolVersion': '2025-06-18'}}\n"
                    "{'id': 'a', 'method': 'tools/list'}\n"
                    "{'method': 'notifications/cancelled', 'params': {'requestId': 1}}\n")}}},
        {"service-request",
         {readServiceRequest,
          {jsonSeed("PUT /policy {'mem_limit': '1g', 'cpus': 0.5, 'max_sessions': 5}"),
           jsonSeed("POST /workspaces/s/read {'path': 'a.txt', 'offset': 1, 'limit': 1}"),
           jsonSeed("POST /workspaces/s/ls {'path': '.'}")}}},
        {"tool-call",
         {readToolCall,
          {jsonSeed("{'name': 'read_file', 'arguments': {'path': 'a.txt', 'offset': 1, 'limit': 1}}"),
           jsonSeed("{'name': 'grep', 'arguments': {'pattern': 't[a-z]+', 'path': '.'}}")}}},
    };
}

} // namespace sandpiper::fuzz
