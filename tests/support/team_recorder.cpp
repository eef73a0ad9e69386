#include "tests/support/team_recorder.h"

#include "core/base/system/disk.h"
#include "tests/support/checks.h"
#include "tests/support/front_door.h"

#include <QRegularExpression>

namespace sandpiper::test {

TeamRecorder::TeamRecorder()
    : m_port(listenOnLoopback().port)
{}

TeamRecorder::~TeamRecorder()
{
    m_process.terminate();
    m_process.waitForFinished();
}

std::string TeamRecorder::url() const
{
    return (m_pin.empty() ? "http://127.0.0.1:" : "https://127.0.0.1:") + std::to_string(m_port);
}

Result<void> TeamRecorder::start(const QStringList &flags)
{
    const std::string notes = m_desk.scratch("notes");
    m_process.setProcessEnvironment(m_desk.processEnvironment());
    m_process.setStandardOutputFile(QProcess::nullDevice());
    m_process.setStandardErrorFile(notes.c_str());
    m_process.start(QCoreApplication::applicationDirPath() + "/sandpiperctl",
                    QStringList{"watch", "--listen", "127.0.0.1:" + QString::number(m_port)} + flags);

    const auto said = [&notes] { return readFile(notes, mebibyte).value_or(""); };
    const auto isWatched = [this](const FleetMember &member) {
        return journal().coverage(member.handle->name())->watchedNow;
    };
    const auto isReady = [&] {
        return contains(said(), "Serving the record") && std::ranges::all_of(m_desk.fleet().members(), isWatched);
    };
    if (!QTest::qWaitFor([&] { return isReady() || m_process.state() == QProcess::NotRunning; }, waitTimeout)
        || !isReady())
        return fail(ErrorKind::Failed, "The recorder did not start.", said());
    m_pin = QRegularExpression("sha256//\\S+").match(said().c_str()).captured().toStdString();
    return {};
}

void TeamRecorder::kill()
{
    m_process.kill();
    m_process.waitForFinished();
}

std::string TeamRecorder::addOperator(const team::Operator &added)
{
    return team::Roster(m_desk.fleet().folders().settings).add(added, {}).value();
}

void TeamRecorder::enrol(Desk &user, const team::Operator &as, const std::string &address)
{
    HostConfig config{.url = address.empty() ? url() : address};
    if (!m_pin.empty())
        config.options[team::pinOption] = m_pin;
    abortUnless(team::join(user.fleet(), config, NewToken{addOperator(as), TokenPlace::File}, {}));
}

Result<team::Greeting> TeamRecorder::greet(const std::string &token, Journal &own) const
{
    team::Destination destination = SP_TRY(team::Membership{{.url = url()}}.destination({}));
    destination.endpoint.tls.pin = m_pin;
    destination.token = token;
    return team::Greeting::from(destination, team::dialWithCurl, own, {});
}

void shareHost(Desk &from, const std::string &host, Desk &to, const std::string &name)
{
    for (FleetMember member : from.fleet().members()) {
        if (std::exchange(member.entry.config.name, name) == host)
            abortUnless(to.fleet().saveHost(member.entry.config, {}, {}));
    }
}

} // namespace sandpiper::test
