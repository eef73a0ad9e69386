#include "tests/support/agent_tool.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/onlooker.h"

#include <unistd.h>

namespace sandpiper::test {

/// Containers as the real agent tools make them, with nothing changed but the image.
class AgentToolsTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void areRecognisedAndSummarised_data()
    {
        QTest::addColumn<std::string>("tool");
        QTest::addColumn<std::string>("workDir");
        QTest::addColumn<std::string>("exposures");
        QTest::newRow("deepagents-docker")
            << "deepagents"s << "/shared"s << "root capabilities gains-privileges swap-beyond-limit open-network"s;
        // lcode keeps the project's path, and runs as whoever started it.
        QTest::newRow("lcode-cli") << "lcode"s << ""s << (getuid() == 0 ? "root "s : ""s) + "no-memory-limit";
        QTest::newRow("agentnode-sdk") << "agentnode"s << "/"s << ""s;
        QTest::newRow("pydantic-ai-backend")
            << "pydantic-ai"s << "/workspace"s << "root capabilities no-memory-limit open-network"s;
    }

    void areRecognisedAndSummarised()
    {
        QFETCH(std::string, tool);
        QFETCH(std::string, workDir);
        QFETCH(std::string, exposures);
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        AgentTool maker(QTest::currentDataTag());
        SP_SKIP_IF(maker.whyMissing());
        const std::string name = SP_MUST(maker.start());
        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(onlooker.row(name).info.state == SessionState::Running);

        const SessionInfo info = onlooker.row(name).info;
        QCOMPARE(info.tool, tool);
        QCOMPARE(info.workDir, workDir.empty() ? maker.folder() : workDir);
        std::vector<std::string> found;
        for (const Exposure &exposure : info.exposures.value())
            found.emplace_back(exposure.name());
        QCOMPARE(joined(found, " "), exposures);
    }
};

SP_REGISTER_TEST(AgentToolsTest)

} // namespace sandpiper::test

#include "agent_tools_test.moc"
