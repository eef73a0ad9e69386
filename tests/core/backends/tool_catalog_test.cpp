#include "core/backends/engine/containers/tool_catalog.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

class ToolCatalogTest : public QObject
{
    Q_OBJECT

    static std::shared_ptr<const engine::ToolCatalog> catalogWith(const std::string &usersFile)
    {
        Desk desk;
        if (!usersFile.empty())
            writeFile(desk.fleet().folders().settings + "/tools.json", usersFile);
        return engine::ToolCatalog::load(desk.fleet().folders());
    }

private Q_SLOTS:
    void knowsTheUsualTools()
    {
        const std::map<std::string, std::string> marker = {{"GIT_CONFIG_VALUE_2", "agent@sandbox.local"}};
        const std::vector<std::pair<std::string, engine::ContainerTraits>> cases = {
            {"pydantic-ai", {.name = "brave_curie", .environment = marker}},
            {"pydantic-ai", {.name = "pydantic-ai-workspace-0123456789abcdef"}},
            {"sandboxd", {.name = "sandboxd-conv-1", .command = "sleep infinity", .environment = marker}},
            {"sandboxd", {.environment = marker, .mounts = {{"/workspace", "/srv/s-1/workspace"}, {"/tmp", "tmpfs"}}}},
            {"deepagents", {.name = "deepagents-docker-5be0d2a71c44"}},
            {"agentnode", {.name = "job-0123456789ab", .labels = {{"agentnode-sandbox", ""}}}},
            {"agentnode", {.name = "agentnode-egress-01234567-proxy"}},
            {"lcode", {.labels = {{"dev.lcode.sandbox", "1"}}}},
            {"OpenHands", {.name = "oh-agent-server-abc"}},
            {"SWE-ReX", {.command = "/bin/sh -c swerex-remote --auth-token abc"}},
            {"Inspect AI", {.labels = {{"com.docker.compose.project", "inspect-task-i3fk2ab"}}}},
            {"llm-sandbox", {.image = "ghcr.io/vndee/sandbox-python-311-bullseye"}},
            {"AutoGen", {.name = "autogen-code-exec-1234"}},
            {"OpenShell", {.labels = {{"openshell.ai/managed-by", "openshell"}}}},
            {"OpenSandbox", {.labels = {{"opensandbox.io/id", "1"}}}},
            {"mini-swe-agent", {.name = "minisweagent-0123abcd"}},
            {"dev container", {.labels = {{"devcontainer.local_folder", "/p"}}}},
            {"Gemini CLI", {.image = "example.invalid/gemini-cli/sandbox:0.1"}},
            {"", {.name = "postgres", .image = "postgres:16"}},
            {"", {.name = "my-deepagents-docker-5be0d2a71c44"}},
        };
        const auto catalog = catalogWith("");
        for (const auto &[tool, container] : cases)
            QCOMPARE(catalog->recognise(container).tool, tool);
    }

    void findsTheWorkDirectory()
    {
        const auto catalog = catalogWith("");
        const auto workDir = [&](const engine::ContainerTraits &container) {
            return catalog->recognise(container).workDir;
        };
        QCOMPARE(workDir({.name = "deepagents-docker-5be0d2a71c44", .mounts = {{"/shared", "/x"}}}), "/shared"s);
        QCOMPARE(workDir({.name = "oh-agent-server-1", .workingDir = "/code", .mounts = {{"/workspace", "/x"}}}),
                 "/workspace"s);
        QCOMPARE(workDir({.workingDir = "/home/me/project/", .labels = {{"dev.lcode.sandbox", ""}}}),
                 "/home/me/project"s);
        QCOMPARE(workDir({}), "/"s);
    }

    void theUsersToolsComeFirstHoweverTheFileWasSaved()
    {
        const auto catalog =
            catalogWith("\xef\xbb\xbf{\r\n\"Version\": 1, \"Tools\": [{\"Name\": \" ours \", "
                        "\"tenant_label\": \"team\", \"match\": [{\"name\": \"deepagents-.*\"}]}]}\r\n");
        QVERIFY(!catalog->problem());
        const engine::Recognition found =
            catalog->recognise({.name = "deepagents-docker-5be0d2a71c44", .labels = {{"team", "acme"}}});
        QCOMPARE(found.tool, "ours"s);
        QCOMPARE(found.tenant, "acme"s);
    }

    void aFaultyFileIsExplainedAndTheBuiltInToolsStay()
    {
        const std::vector<std::pair<std::string, std::string>> cases = {
            {json("{'version': 2}"), "newer"},
            {json("{'tools': []}"), "version"},
            {"{\n,}", "line 2"},
            {json("{'version': 1, 'tools': [{'name': 'x', 'match': [{'name': '('}]}]}"), "tool 1, match 1, “(”"},
            {json("{'version': 1, 'tools': [{'name': 'x', 'match': [{'nmae': 'a'}]}]}"), "“nmae”"},
            {json("{'version': 1, 'tools': [{'name': 'x', 'match': [{}]}]}"), "every container"},
        };
        for (const auto &[text, explanation] : cases) {
            const auto catalog = catalogWith(text);
            SP_CONTAINS(catalog->problem().value_or(Error()).text(), explanation);
            QCOMPARE(catalog->recognise({.name = "autogen-code-exec-1"}).tool, "AutoGen"s);
        }
    }
};

SP_REGISTER_TEST(ToolCatalogTest)

} // namespace sandpiper::test

#include "tool_catalog_test.moc"
