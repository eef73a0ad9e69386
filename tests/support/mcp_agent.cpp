#include "tests/support/mcp_agent.h"

#include "tests/support/checks.h"

#include <QJsonDocument>

namespace sandpiper::test {
namespace {

QString mcpEnvironment()
{
    return qEnvironmentVariable("SANDPIPER_TEST_AGENT_TOOLS") + "/mcp";
}

} // namespace

McpAgent::McpAgent(const Desk &desk, const QStringList &arguments, const QString &mode)
{
    QProcessEnvironment environment = desk.processEnvironment();
    environment.insert("MCP_MODE", mode);
    m_client.setProcessEnvironment(environment);
    m_client.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    m_client.start(
        mcpEnvironment() + "/bin/python",
        QStringList{SANDPIPER_RIG "/mcp_client.py", QCoreApplication::applicationDirPath() + "/sandpiperctl", "mcp"}
            + arguments);
}

McpAgent::~McpAgent()
{
    m_client.closeWriteChannel();
    m_client.waitForFinished(5000);
}

std::string McpAgent::whyUnavailable()
{
    return QFile::exists(mcpEnvironment() + "/installed")
               ? ""
               : "the rig installs the mcp package only with a Docker Engine and PyPI";
}

void McpAgent::send(const QJsonArray &line)
{
    m_client.write(QJsonDocument(line).toJson(QJsonDocument::Compact) + '\n');
    m_client.waitForBytesWritten();
}

QJsonObject McpAgent::receive()
{
    std::ignore = QTest::qWaitFor([this] { return m_client.canReadLine() || m_client.state() == QProcess::NotRunning; },
                                  2 * waitTimeout);
    return last = QJsonDocument::fromJson(m_client.readLine()).object();
}

std::string McpAgent::tools()
{
    send({});
    std::string names = " ";
    for (const QJsonValue tool : receive().value("tools").toArray())
        names += tool["name"].toString().toStdString() + " ";
    return names;
}

void McpAgent::begin(const QString &tool, const QJsonObject &arguments)
{
    send({tool, arguments});
}

std::string McpAgent::result()
{
    const QJsonObject answer = receive();
    const QJsonValue content = answer["content"][0];
    if (content["type"] == "image")
        return content["mimeType"].toString().toStdString() + ":"
               + QByteArray::fromBase64(content["data"].toString().toLatin1()).toStdString();
    return (answer["isError"].toBool() ? "! " : "") + content["text"].toString("(no result)").toStdString();
}

std::string McpAgent::call(const QString &tool, const QJsonObject &arguments)
{
    begin(tool, arguments);
    return result();
}

} // namespace sandpiper::test
