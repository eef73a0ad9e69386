#include "core/base/system/disk.h"
#include "tests/cli/control_fixture.h"
#include "tests/support/outsider.h"

#include <QJsonObject>

namespace sandpiper::test {

/// What sandboxes can reach of tests/rig/pretend-internet, in which their gateways are started.
class NetworkCommandsTest : public ControlFixture
{
    Q_OBJECT

    std::string prepare(const QString &host)
    {
        if (getuid() != 0)
            return "a network of its own needs root";
        if (std::string missing = desk->addHost(host.toStdString()); !missing.empty())
            return missing;
        m_internet = std::make_unique<QProcess>();
        m_internet->start(SANDPIPER_RIG "/pretend-internet", {desk->scratch("").c_str()});
        m_internet->waitForReadyRead(waitTimeout);
        m_name = uniqueName();
        m_host = host.toStdString();
        m_address = host + '/' + m_name.c_str();
        return m_internet->readAll() == "ready\n" ? "" : m_internet->readAllStandardError().toStdString();
    }

    Reply controlThere(const QStringList &arguments)
    {
        const QString target = QString::number(m_internet->processId());
        return control(QStringList{"--target", target, "--net", "--mount", program()} + arguments, {}, "nsenter");
    }

    Reply create(QStringList options)
    {
        if (m_host != "local")
            options << "--image" << testImage().c_str();
        return controlThere(QStringList{"new", m_host.c_str(), "--name", m_name.c_str()} + options);
    }

    /// The address that answered, or the status of a refusal.
    std::string fetch(const QString &place, const QString &proxy = "on")
    {
        const QString script =
            "no_proxy= busybox wget -Y $1 -qO- http://$2/ 2>&1 | grep -oE '^[0-9.]+$|403|unreachable'";
        return std::string(trimmed(control({"exec", m_address, "--", "sh", "-c", script, "sh", proxy, place}).output));
    }

    std::string tunnelTo(const QString &place)
    {
        const QString script = "printf 'CONNECT %s HTTP/1.1\\r\\n\\r\\nGET / HTTP/1.0\\r\\n\\r\\n' $1 | "
                               "busybox nc 127.0.0.1 3128 | tail -n 1";
        return std::string(trimmed(control({"exec", m_address, "--", "sh", "-c", script, "sh", place}).output));
    }

    std::string reached() { return readFile(desk->scratch("reached"), mebibyte).value_or(""); }

    bool hasGateway() { return runProgram("pgrep", {"-f", ("sandpiper-gateway .*" + m_name).c_str()}).has_value(); }

    std::unique_ptr<QProcess> m_internet;
    std::string m_name;
    std::string m_host;
    QString m_address;

private Q_SLOTS:
    void cleanup()
    {
        if (m_internet) {
            control({"rm", "--purge", "--yes", m_address});
            m_internet->closeWriteChannel();
            m_internet->waitForFinished();
        }
        m_internet.reset();
        desk.reset();
    }

    void anAllowlistIsTheOnlyWayOut_data()
    {
        QTest::addColumn<QString>("host");
        for (const char *host : {"docker", "podman", "local"})
            QTest::newRow(host) << host;
    }

    void anAllowlistIsTheOnlyWayOut()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(prepare(host));
        const Reply made = create({"--profile", "locked-down", "--allow", "Listed.Test", "--allow", "*.wide.test",
                                   "--allow", "10.0.0.2", "--allow", "other.test:8080"});
        QVERIFY2(made.status == 0, made.errors.c_str());

        for (const char *place : {"other.test", "notlisted.test", "listed.test:8080", "192.0.2.1", "169.254.169.254",
                                  "private.wide.test", "metadata.wide.test", "loopback.wide.test", "self.wide.test"})
            QVERIFY2(fetch(place) == "403", place);
        SP_CONTAINS(tunnelTo("other.test:80"), "not on the allowlist");
        QCOMPARE(fetch("192.0.2.1", "off"), "unreachable"s);
        QCOMPARE(reached(), ""s);

        QCOMPARE(fetch("listed.test"), "192.0.2.1"s);
        QCOMPARE(fetch("other.test:8080"), "192.0.2.2"s);
        QCOMPARE(fetch("inside.wide.test"), "10.0.0.2"s);
        QCOMPARE(tunnelTo("a.wide.test:80"), "192.0.2.3"s);

        const std::string activity = control({"activity", m_address}).output;
        QVERIFY(QString(activity.c_str()).contains(QRegularExpression("allowed .* Connect to listed.test:80\n")));
        QVERIFY(QString(activity.c_str()).contains(QRegularExpression("Refused.*private.* metadata.wide.test:80\n")));

        SP_CONTAINS(control({"ps", host, "--json", "--filter", m_name.c_str()}).output, "private-addresses");
        QVERIFY(hasGateway());
        QCOMPARE(control({"stop", m_address}).status, 0);
        SP_EVENTUALLY(!hasGateway());
        QCOMPARE(controlThere({"start", m_address}).status, 0);
        QCOMPARE(fetch("listed.test"), "192.0.2.1"s);
    }

    void aContainerThatIsStartedBehindOurBackHasNoNetwork()
    {
        SP_SKIP_IF(prepare("docker"));
        QCOMPARE(create({"--allow", "listed.test"}).status, 0);
        SP_MUST(Outsider("docker").act(m_name, "restart"));
        QCOMPARE(fetch("listed.test"), ""s);
        QCOMPARE(reached(), ""s);
        SP_CONTAINS(control({"logs", m_address}).errors, "gateway is not running");
    }

    void anOpenBuiltInSandboxGetsTheInternetAndNotThisComputer()
    {
        SP_SKIP_IF(prepare("local"));
        QCOMPARE(create({"--network"}).status, 0);
        QCOMPARE(control({"exec", m_address, "--", "sh", "-c", "ls /proc/$$/fd; true"}).output, "0\n1\n2\n"s);
        for (const char *place : {"127.0.0.1", "10.0.0.1", "169.254.169.254", "self.wide.test"})
            QVERIFY2(fetch(place) == "403", place);
        QCOMPARE(reached(), ""s);
        QCOMPARE(fetch("other.test:8080"), "192.0.2.2"s);
    }
};

SP_REGISTER_TEST(NetworkCommandsTest)

} // namespace sandpiper::test

#include "network_commands_test.moc"
