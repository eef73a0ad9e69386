#include "tests/support/real_service.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/http/http.h"
#include "tests/support/front_door.h"
#include "tests/support/outsider.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

#include <csignal>
#include <sys/prctl.h>

namespace sandpiper::test {

namespace {

QString pythonOf(const QString &release)
{
    return qEnvironmentVariable("SANDPIPER_TEST_SANDBOXD") + '/' + release + "/bin/python";
}

} // namespace

RealService::RealService(const std::string &kind, const Settings &settings)
    : m_speaksExec(kind == "sandboxd-exec")
    , m_isOurs(kind.starts_with("sandboxd-own"))
    , m_release(m_speaksExec                 ? "0.2.29"
                : kind == "sandboxd-between" ? "0.2.32"
                                             : "0.2.37")
    , m_port(listenOnLoopback().port)
{
    const bool isLocal = kind.ends_with("-local");
    const std::string image = isLocal ? "none" : testImage();
    Settings all = settings;
    all.insert({{"TOKEN", serviceToken},
                {"PORT", std::to_string(m_port)},
                {"RUNTIMES", "box=" + image + ",small=" + image + ";mem_limit=64m"},
                {"WORKSPACE_ROOT", m_folder.filePath("workspaces").toStdString()},
                {"CPUS", "1"},
                {"PREWARM", "0"}});
    QProcessEnvironment environment;
    environment.insert("PATH", "/usr/bin:/bin");
    environment.insert("HOME", m_folder.path());
    environment.insert("DOCKER_HOST", engineUrl("docker").c_str());
    environment.insert("SANDPIPER_HOME", home().c_str());
    environment.insert("SANDPIPER_NO_DISCOVERY", "1");
    environment.insert("LSAN_OPTIONS", qEnvironmentVariable("LSAN_OPTIONS"));
    const QString command = QString(isLocal ? "serve --on local " : "serve ") + all[flags].c_str();
    all.erase(flags);
    m_process.setProcessEnvironment(environment);
    for (const auto &[name, value] : all)
        set(name, value);

    m_process.setProgram(m_isOurs ? QCoreApplication::applicationDirPath() + "/sandpiperctl" : pythonOf(m_release));
    m_process.setArguments(m_isOurs ? QProcess::splitCommand(command)
                                    : QStringList{"-m", "pydantic_ai_backends.remote.server"});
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
    // A crash, or a sanitizer's finding.
    if (m_isOurs && m_process.exitCode() != 0)
        qFatal("The service ended badly: %s",
               readFile(m_folder.filePath("log").toStdString(), mebibyte).value_or("").c_str());
}

void RealService::kill()
{
    m_process.kill();
    m_process.waitForFinished();
}

void RealService::set(const std::string &name, const std::string &value)
{
    QProcessEnvironment environment = m_process.processEnvironment();
    environment.insert(("SANDBOXD_" + name).c_str(), value.c_str());
    m_process.setProcessEnvironment(environment);
}

std::string RealService::home() const
{
    return m_folder.filePath("sandpiper").toStdString();
}

RealService::Reply RealService::send(const std::string &method, const std::string &target, const std::string &body,
                                     const std::string &token, const Call &call) const
{
    const auto exchange = HttpClient({.origin = url(), .proxy = ""})
                              .begin({method, target, "application/json", body, {}, {"X-Sandbox-Token: " + token}});
    const Call waiting = call.within(2min);
    Reply reply{exchange->status(waiting).value_or(0)};
    return reply.status != 0 && pump(exchange->source(), collectInto(reply.body, 16 * mebibyte), waiting) ? reply
                                                                                                          : Reply();
}

QJsonObject RealService::ask(const std::string &method, const std::string &target, const std::string &body)
{
    const Reply reply = send(method, target, body);
    return reply.status / 100 == 2 ? QJsonDocument::fromJson(reply.body.c_str()).object() : QJsonObject();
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

Result<std::string> RealService::runClient(const QString &release, const QStringList &arguments)
{
    QProcessEnvironment environment = m_process.processEnvironment();
    environment.insert("SANDBOXD_URL", url().c_str());
    QProcess client;
    client.setProcessEnvironment(environment);
    client.start(pythonOf(release), QStringList{"-B"} + arguments);
    // A window goes on watching meanwhile.
    const bool hasEnded = QTest::qWaitFor([&client] { return client.state() == QProcess::NotRunning; }, 400'000);
    std::string output = client.readAllStandardOutput().toStdString();
    if (!hasEnded || client.exitCode() != 0)
        return fail(ErrorKind::Failed, "The client failed: " + client.readAllStandardError().toStdString()
                                           + output.substr(output.size() - std::min<size_t>(output.size(), 3000)));
    return output;
}

Result<void> RealService::playAgent(const std::string &session, const std::string &tenant, const QStringList &commands)
{
    SP_TRY(runClient(m_release, QStringList{SANDPIPER_RIG "/agent.py", url().c_str(), session.c_str(), tenant.c_str()}
                                    + commands));
    return {};
}

} // namespace sandpiper::test
