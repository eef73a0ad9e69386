#include "tests/support/agent_tool.h"

#include "tests/support/outsider.h"

#include <QDir>

namespace sandpiper::test {

namespace {
constexpr int toolTimeout = 120'000;
}

AgentTool::AgentTool(const QString &package)
    : m_package(package)
    , m_environment(package == "pydantic-ai-backend"
                        ? qEnvironmentVariable("SANDPIPER_TEST_SANDBOXD") + "/0.2.37"
                        : qEnvironmentVariable("SANDPIPER_TEST_AGENT_TOOLS") + "/" + package)
{}

AgentTool::~AgentTool()
{
    m_process.closeWriteChannel();
    m_process.waitForFinished(toolTimeout);
}

std::string AgentTool::whyMissing() const
{
    if (QFile::exists(m_environment + "/installed"))
        return {};
    QFile log(m_environment + ".log");
    const QByteArray reason = log.open(QIODevice::ReadOnly) ? log.readAll().trimmed().split('\n').last() : "";
    return "The rig could not install " + m_package.toStdString() + ". " + reason.toStdString();
}

Result<std::string> AgentTool::run(const QStringList &arguments) const
{
    QProcess python;
    python.setWorkingDirectory(m_folder.path());
    python.start(m_environment + "/bin/python", arguments);
    if (!python.waitForFinished(toolTimeout) || python.exitCode() != 0)
        return fail(ErrorKind::Failed, "The tool failed: " + python.readAllStandardError().right(900).toStdString());
    return python.readAllStandardOutput().toStdString();
}

Result<std::string> AgentTool::start()
{
    QDir().mkpath(folder().c_str());
    QProcessEnvironment variables = QProcessEnvironment::systemEnvironment();
    variables.insert("DOCKER_HOST", engineUrl("docker").c_str());
    variables.insert("HOME", m_folder.filePath("home"));
    m_process.setProcessEnvironment(variables);
    m_process.start(m_environment + "/bin/python",
                    {SANDPIPER_RIG "/agent-tools/hold_sandbox.py", m_package, testImage().c_str(), folder().c_str()});
    while (!m_process.canReadLine()) {
        if (!m_process.waitForReadyRead(toolTimeout))
            return fail(ErrorKind::Failed, "The tool failed: " + m_process.readAllStandardError().toStdString());
    }
    return m_process.readLine().trimmed().toStdString();
}

} // namespace sandpiper::test
