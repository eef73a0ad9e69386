#include "tests/support/real_service.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/http.h"
#include "tests/support/front_door.h"
#include "tests/support/outsider.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

#include <csignal>
#include <sys/prctl.h>

namespace sandpiper::test {

RealService::RealService(const std::string &kind, const Settings &settings)
    : m_speaksExec(kind == "sandboxd-exec")
    , m_port(listenOnLoopback().port)
{
    const std::map<std::string, QString> releases = {
        {"sandboxd-exec", "0.2.29"}, {"sandboxd-between", "0.2.32"}, {"sandboxd-run", "0.2.37"}};
    Settings all = settings;
    all.insert({{"TOKEN", serviceToken},
                {"PORT", std::to_string(m_port)},
                {"RUNTIMES", "box=" + testImage() + ",small=" + testImage() + ";mem_limit=64m"},
                {"WORKSPACE_ROOT", m_folder.filePath("workspaces").toStdString()},
                {"CPUS", "1"},
                {"PREWARM", "0"}});
    QProcessEnvironment environment;
    environment.insert("PATH", "/usr/bin:/bin");
    environment.insert("HOME", m_folder.path());
    environment.insert("DOCKER_HOST", engineUrl("docker").c_str());
    for (const auto &[name, value] : all)
        environment.insert(("SANDBOXD_" + name).c_str(), value.c_str());

    m_process.setProcessEnvironment(environment);
    m_process.setProgram(qEnvironmentVariable("SANDPIPER_TEST_SANDBOXD") + '/' + releases.at(kind) + "/bin/python");
    m_process.setArguments({"-m", "pydantic_ai_backends.remote.server"});
    m_process.setProcessChannelMode(QProcess::MergedChannels);
    m_process.setStandardOutputFile(m_folder.filePath("log"));
    m_process.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGTERM); });
    start();
}

RealService::~RealService()
{
    // Stopping would wait for commands, which a test may have left running.
    for (const QJsonValue session : ask("GET", "/sessions")["sessions"].toArray())
        ask("DELETE", "/sessions/" + session["session_id"].toString().toStdString());
    stop();
}

std::string RealService::whyUnavailable()
{
    if (!whyNoEngine("docker").empty() || qEnvironmentVariableIsSet("SANDPIPER_TEST_SANDBOXD"))
        return whyNoEngine("docker");
    return "sandboxd could not be installed from PyPI: " + qgetenv("SANDPIPER_TEST_NO_SANDBOXD").toStdString();
}

std::string RealService::url() const
{
    return "http://127.0.0.1:" + std::to_string(m_port);
}

std::string RealService::workspace(const std::string &session) const
{
    return m_folder.filePath("workspaces").toStdString() + "/" + session + "/workspace";
}

void RealService::start()
{
    m_process.start();
    while (!ask("GET", "/healthz").contains("status")) {
        if (m_process.waitForFinished(50) || m_process.state() == QProcess::NotRunning) {
            QFile log(m_folder.filePath("log"));
            qFatal("sandboxd did not start: %s", log.open(QFile::ReadOnly) ? log.readAll().constData() : "");
        }
    }
}

void RealService::stop()
{
    m_process.terminate();
    if (!m_process.waitForFinished())
        m_process.kill();
}

QJsonObject RealService::ask(const std::string &method, const std::string &target, const std::string &body)
{
    const auto exchange =
        HttpClient({.origin = url(), .proxy = ""})
            .begin({method, target, "application/json", body, {}, {"X-Sandbox-Token: " + serviceToken}});
    const Call call = Call().within(2min);
    std::string answer;
    if (exchange->status(call).value_or(500) >= 300
        || !pump(exchange->source(), collectInto(answer, 16 * mebibyte), call))
        return {};
    return QJsonDocument::fromJson(answer.c_str()).object();
}

std::string RealService::open(const std::string &session, const std::string &tenant)
{
    const QJsonObject body = {
        {"session_id", session.c_str()}, {"reuse", true}, {"tenant", tenant.empty() ? QJsonValue() : tenant.c_str()}};
    return ask("POST", "/sessions", QJsonDocument(body).toJson().toStdString())["token"].toString().toStdString();
}

QJsonObject RealService::run(const std::string &session, const std::string &script)
{
    const QJsonObject body = {{"command", script.c_str()},
                              {"argv", QJsonArray{"sh", "-c", script.c_str()}},
                              {"run_id", randomHex(32).c_str()}};
    return ask("POST", "/sessions/" + session + (m_speaksExec ? "/exec" : "/run"),
               QJsonDocument(body).toJson().toStdString());
}

std::string RealService::stateOf(const std::string &session)
{
    return ask("GET", "/sessions/" + session).value("state").toString("closed").toStdString();
}

double RealService::lastActivityOf(const std::string &session)
{
    return ask("GET", "/sessions/" + session).value("last_activity").toDouble(qQNaN());
}

Result<void> RealService::playAgent(const std::string &session, const std::string &tenant, const QStringList &commands)
{
    QProcess agent;
    agent.setProcessEnvironment(m_process.processEnvironment());
    agent.start(m_process.program(),
                QStringList{SANDPIPER_RIG "/agent.py", url().c_str(), session.c_str(), tenant.c_str()} + commands);
    // A window goes on watching meanwhile.
    if (!QTest::qWaitFor([&agent] { return agent.state() == QProcess::NotRunning; }, 120'000) || agent.exitCode() != 0)
        return fail(ErrorKind::Failed, "The agent failed: " + agent.readAllStandardError().toStdString());
    return {};
}

} // namespace sandpiper::test
