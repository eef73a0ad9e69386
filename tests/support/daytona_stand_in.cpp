#include "tests/support/daytona_stand_in.h"

#include "core/base/units.h"
#include "core/transport/http/http.h"
#include "tests/support/checks.h"
#include "tests/support/real_service.h"

namespace sandpiper::test {
namespace {

/// The sandboxes see the same one.
constexpr const char *systemPython = "/usr/bin/python3";

} // namespace

DaytonaStandIn::DaytonaStandIn()
{
    m_process.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    m_process.start(systemPython,
                    {"-I", QString(SANDPIPER_RIG) + "/daytona/stand_in.py",
                     QCoreApplication::applicationDirPath() + "/sandpiperctl", m_folder.path(), serviceToken.c_str()});
    while (!m_process.canReadLine()) {
        if (!m_process.waitForReadyRead(waitTimeout))
            qFatal("The stand-in for Daytona did not start.");
    }
    m_port = m_process.readLine().trimmed().toInt();
}

DaytonaStandIn::~DaytonaStandIn()
{
    m_process.closeWriteChannel();
    m_process.waitForFinished(waitTimeout);
}

std::string DaytonaStandIn::whyUnavailable()
{
    return QFile::exists(systemPython) ? "" : "The stand-in for Daytona needs "s + systemPython;
}

std::string DaytonaStandIn::url() const
{
    return "http://127.0.0.1:" + std::to_string(m_port);
}

HostConfig DaytonaStandIn::host(const std::string &name) const
{
    return {
        .name = name, .url = "daytona+" + url() + "/api", .options = {{token_option::variable, serviceTokenVariable}}};
}

Json DaytonaStandIn::ask(const std::string &method, const std::string &target, const Json &body) const
{
    const HttpClient client({.origin = url(), .proxy = ""});
    const auto exchange = client.begin({method,
                                        target,
                                        "application/json",
                                        body.is_null() ? "" : toJsonText(body),
                                        {},
                                        {"Authorization: Bearer " + serviceToken}});
    const Call call = Call().within(Milliseconds(waitTimeout));
    std::string text;
    if (exchange->status(call))
        ignoreFailure(pump(exchange->source(), collectInto(text, 16 * mebibyte), call));
    return parseJson(text).value_or(Json());
}

std::string DaytonaStandIn::takeRequests() const
{
    const Json lines = ask("POST", "/rig/requests");
    return joined(JsonView(lines).texts(), "\n");
}

std::string DaytonaStandIn::run(const std::string &id, const std::string &script) const
{
    const Json answer = ask("POST", "/toolbox/" + id + "/process/execute", {{"command", script}});
    return JsonView(answer)["result"].text();
}

} // namespace sandpiper::test
