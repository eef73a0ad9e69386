#include "tests/support/scripted_model.h"

#include "tests/support/checks.h"

#include <QDir>

namespace sandpiper::test {

ScriptedModel::ScriptedModel(const QStringList &tlsFiles)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("MODEL_KEY", key);
    m_process.setProcessEnvironment(environment);
    m_process.start("python3", QStringList{SANDPIPER_RIG "/scripted_model.py"} + tlsFiles);
    while (!m_process.canReadLine()) {
        if (!m_process.waitForReadyRead(waitTimeout))
            qFatal("The scripted model did not start: %s", m_process.readAllStandardError().constData());
    }
    m_url = (tlsFiles.isEmpty() ? "http://127.0.0.1:" : "https://localhost:") + QString(m_process.readLine().trimmed());
}

ScriptedModel::~ScriptedModel()
{
    m_process.kill();
    m_process.waitForFinished();
}

std::string ScriptedModel::requests()
{
    m_process.waitForReadyRead(10);
    return m_requests += m_process.readAll().toStdString();
}

QString folderOfAgent(const QString &package)
{
    const QDir environment(qEnvironmentVariable("SANDPIPER_TEST_AGENT_TOOLS") + "/" + package);
    if (!environment.exists("installed"))
        return {};
    const QString packages =
        "lib/" + QDir(environment.filePath("lib")).entryList({"python3*"}).value(0) + "/site-packages/";
    for (const QString &folder : {packages + "codex_cli_bin/bin", packages + "claude_agent_sdk/_bundled"}) {
        if (environment.exists(folder))
            return QDir::cleanPath(environment.filePath(folder));
    }
    return QDir::cleanPath(environment.filePath("bin"));
}

} // namespace sandpiper::test
