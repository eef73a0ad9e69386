#include "core/base/system/disk.h"
#include "tests/cli/control_fixture.h"
#include "tests/support/front_door.h"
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

    QStringList entering(const QStringList &command)
    {
        return QStringList{"--target", QString::number(m_internet->processId()), "--net", "--mount"} + command;
    }

    Reply controlThere(const QStringList &arguments)
    {
        return control(entering(QStringList{"env"} + m_variables + QStringList{program()} + arguments), {}, "nsenter");
    }

    /// Starts a server in that network, and waits until it listens.
    bool serveThere(QProcess &server, const QStringList &command, const QString &port)
    {
        start(server, entering(command), "nsenter");
        const QStringList look = entering({"ss", "--no-header", "--listening", "--tcp", "sport = " + port});
        return QTest::qWaitFor([&] { return !control(look, {}, "nsenter").output.empty(); }, waitTimeout);
    }

    void startScript(QProcess &process, const QString &script)
    {
        start(process, {"exec", m_address, "--", "sh", "-c", script});
    }

    static std::string outputOf(QProcess &process)
    {
        process.waitForFinished(waitTimeout);
        return process.readAll().trimmed().toStdString();
    }

    /// The approval that waits for this place, once there is one.
    QJsonObject questionAbout(const QString &place)
    {
        QJsonObject found;
        const auto isAsked = [&] {
            for (const QJsonValue approval : control({"approvals", "ls", "--json"}).array())
                found = approval["target"] == place ? approval.toObject() : found;
            return !found.isEmpty();
        };
        return QTest::qWaitFor(isAsked, waitTimeout) ? found : QJsonObject();
    }

    /// Fetches from a place that is asked about, and gives the output once `answer` has been given.
    std::string fetchAnswering(const QString &place, const QStringList &answer)
    {
        QProcess fetching;
        startScript(fetching, "busybox wget -Y on -qO- http://" + place + "/ 2>&1");
        const Reply answered =
            control(QStringList{"approvals"} + answer + QStringList{questionAbout(place)["id"].toString()});
        return answered.errors + outputOf(fetching);
    }

    Reply network(const QStringList &arguments) { return control(QStringList{"network", m_address} + arguments); }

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
    QStringList m_variables;

private Q_SLOTS:
    void cleanup()
    {
        if (m_internet) {
            control({"rm", "--purge", "--yes", m_address});
            m_internet->closeWriteChannel();
            m_internet->waitForFinished();
        }
        m_internet.reset();
        m_variables.clear();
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

    void theListChangesAtOnce_data() { anAllowlistIsTheOnlyWayOut_data(); }

    void theListChangesAtOnce()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(prepare(host));
        QCOMPARE(create({"--allow", "listed.test", "--allow", "*.wide.test"}).status, 0);
        SP_CONTAINS(network({"allow", " Other.Test "}).output, "other.test");
        QCOMPARE(fetch("other.test"), "192.0.2.2"s);
        QCOMPARE(network({"deny", "a.wide.test"}).status, 0);
        QCOMPARE(fetch("a.wide.test"), "403"s);
        SP_CONTAINS(network({"allow", "https://a.test/"}).errors, "is not in the form");
        SP_CONTAINS(network({"allow", "a.test", "--project"}).errors, "shares no list");
        QCOMPARE(network({"allow"}).status, 2);
        QCOMPARE(control({"--read-only", "network", m_address, "cut"}).status, 1);
        QCOMPARE(control({"--read-only", "network", m_address}).status, 0);

        // The server answers only a whole request, so these connections stay open until they are closed.
        for (const QStringList &change : {QStringList{"deny", "other.test"}, QStringList{"cut"}}) {
            QProcess holding;
            const QString place = change.size() > 1 ? change[1] : "listed.test";
            const size_t before = reached().size();
            startScript(holding,
                        "mkfifo /tmp/$$; /.sandpiper-gateway/door --connect " + place + " 80 <>/tmp/$$; echo closed");
            SP_EVENTUALLY(reached().size() > before);
            QVERIFY(!holding.waitForFinished(200));
            QCOMPARE(network(change).status, 0);
            QCOMPARE(outputOf(holding), "closed"s);
        }

        QCOMPARE(control({"stop", m_address}).status, 0);
        QCOMPARE(controlThere({"start", m_address}).status, 0);
        SP_CONTAINS(tunnelTo("listed.test:80"), "has been cut");
        const QJsonDocument rules = QJsonDocument::fromJson(network({"restore", "--json"}).output.c_str());
        QCOMPARE(rules["rules"].toArray().last().toObject(),
                 (QJsonObject{{"place", "other.test"}, {"allowed", false}, {"source", "session"}}));
        QCOMPARE(fetch("listed.test"), "192.0.2.1"s);
        QCOMPARE(fetch("other.test"), "403"s);
        SP_CONTAINS(control({"activity", m_address}).output, "Deny connections to other.test");
    }

    void anUnlistedPlaceIsAskedAbout_data() { anAllowlistIsTheOnlyWayOut_data(); }

    void anUnlistedPlaceIsAskedAbout()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(prepare(host));
        writeFile(desk->scratch("project/README"), "");
        const QStringList asking = {"--ask", "--workspace", desk->scratch("project").c_str()};
        const Reply made = create(asking);
        QVERIFY2(made.status == 0, made.errors.c_str());

        QProcess burst;
        startScript(burst, "for n in 1 2 3 4 5; do busybox wget -Y on -qO- http://other.test/ & done; wait");
        const QJsonObject question = questionAbout("other.test");
        QCOMPARE(question["operation"].toString(), "connect");
        SP_EVENTUALLY(control({"exec", m_address, "--", "grep", "-c", ":0C38 01 ", "/proc/net/tcp"}).output == "5\n");
        QCOMPARE(control({"approvals", "ls", "--json"}).array().size(), 1);
        QCOMPARE(reached(), ""s);
        QCOMPARE(control({"approvals", "allow", question["id"].toString()}).status, 0);
        QCOMPARE(split(outputOf(burst), '\n'), std::vector<std::string>(5, "192.0.2.2"));

        QCOMPARE(fetchAnswering("other.test", {"allow", "--always"}), "192.0.2.2"s);
        QCOMPARE(fetch("other.test"), "192.0.2.2"s);
        QCOMPARE(fetchAnswering("listed.test", {"allow", "--project"}), "192.0.2.1"s);
        SP_CONTAINS(fetchAnswering("notlisted.test", {"deny"}), "403");
        SP_CONTAINS(tunnelTo("notlisted.test:443"), "just denied");
        SP_CONTAINS(fetchAnswering("private.wide.test", {"allow"}), "403");

        QProcess waiting;
        startScript(waiting, "busybox wget -Y on -qO- http://10.0.0.2/");
        SP_CONTAINS(questionAbout("10.0.0.2")["reason"].toString().toStdString(), "This address is private");
        QCOMPARE(network({"allow", "10.0.0.2"}).status, 0);
        QCOMPARE(outputOf(waiting), "10.0.0.2"s);
        QCOMPARE(control({"approvals", "ls", "--json"}).array().size(), 0);
        SP_CONTAINS(control({"ps", host, "--json", "--filter", m_name.c_str()}).output, "private-addresses");

        QCOMPARE(control({"rm", "--purge", "--yes", m_address}).status, 0);
        QCOMPARE(create(asking).status, 0);
        QCOMPARE(fetch("listed.test"), "192.0.2.1"s);
        SP_CONTAINS(fetchAnswering("other.test", {"deny"}), "403");
        QCOMPARE(control({"rm", "--purge", "--yes", m_address}).status, 0);
        QCOMPARE(create({"--allow", "other.test", "--workspace", desk->scratch("project").c_str()}).status, 0);
        QCOMPARE(fetch("listed.test"), "403"s);
    }

    void aProjectsListReachesItsOtherRunningSandboxes()
    {
        SP_SKIP_IF(desk->addHost("local"));
        FrontDoor server(0);
        server.answer("HTTP", FrontDoor::reply(200, "welcome"));
        const QString port = QString::number(server.port());
        writeFile(desk->scratch("project/README"), "");
        for (const char *name : {"one", "two"})
            SP_MUST(desk->create(
                "local", {.name = name, .workspace = desk->scratch("project"), .network = {{NetworkAccess::Ask}}}));
        m_address = "local/two";
        const QString byProxy = "curl -s --noproxy '' http://localhost:" + port;
        QCOMPARE(control({"exec", m_address, "--", "sh", "-c", byProxy + "/abandoned -m 1"}).status, 28);
        QProcess waiting;
        startScript(waiting, byProxy + "/wanted");
        QVERIFY(!questionAbout("127.0.0.1:" + port).isEmpty());

        QCOMPARE(control({"network", "local/one", "allow", "localhost:" + port, "--project"}).status, 0);
        QCOMPARE(outputOf(waiting), "welcome"s);
        const QStringList direct = {"exec", m_address, "--", "curl", "-s", server.url().c_str()};
        QCOMPARE(control(direct).output, "welcome"s);
        SP_EVENTUALLY(contains(control({"activity", m_address}).output, "stopped waiting"));
        QVERIFY(server.requests("/abandoned").empty());
        QCOMPARE(control({"network", "local/one", "deny", "127.0.0.1", "--project"}).status, 0);
        QCOMPARE(control(direct).output, ""s);
    }

    void aListedLoopbackPortAnswersInside_data() { anAllowlistIsTheOnlyWayOut_data(); }

    void aListedLoopbackPortAnswersInside()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(prepare(host));
        QProcess model;
        QVERIFY(serveThere(model, {"socat", "TCP4-LISTEN:9000,fork", "SYSTEM:echo model"}, "9000"));
        QCOMPARE(create({"--allow", "127.0.0.1:8080"}).status, 0);
        const auto knock = [this](const QString &port) {
            return control({"exec", m_address, "--", "sh", "-c", "sleep 1 | busybox nc 127.0.0.1 " + port}).output;
        };
        QCOMPARE(fetch("127.0.0.1:8080", "off"), "127.0.0.1"s);
        QCOMPARE(knock("9000"), ""s);
        QCOMPARE(network({"allow", "localhost:9000"}).status, 0);
        QCOMPARE(knock("9000"), "model\n"s);
        QCOMPARE(network({"deny", "127.0.0.1:9000"}).status, 0);
        QCOMPARE(knock("9000"), ""s);
        const Reply taken = network({"allow", "127.0.0.1:3128"});
        QCOMPARE(taken.status, 1);
        SP_CONTAINS(taken.errors, "could not listen at that port");
        QCOMPARE(network({"allow", "listed.test"}).status, 0);
        QCOMPARE(network({"cut"}).status, 0);
        model.terminate();
        QVERIFY(model.waitForFinished());
    }

    void theUsersOwnProxyGetsOnlyWhatIsAllowed()
    {
        SP_SKIP_IF(desk->environment().findProgram("tinyproxy") ? prepare("local") : "tinyproxy is not installed");
        writeFile(desk->scratch("proxy.conf"), "Port 8888\nBasicAuth me hunter2\nLogLevel Connect\n");
        QProcess proxy;
        QVERIFY(
            serveThere(proxy, {"stdbuf", "-oL", "tinyproxy", "-d", "-c", desk->scratch("proxy.conf").c_str()}, "8888"));
        m_variables = {"HTTP_PROXY=http://me:hunter2@127.0.0.1:8888", "https_proxy=me:hunter2@127.0.0.1:8888",
                       "NO_PROXY=.wide.test"};
        QCOMPARE(create({"--allow", "listed.test", "--allow", "*.wide.test", "--allow", "10.0.0.2"}).status, 0);
        QCOMPARE(fetch("listed.test"), "192.0.2.1"s);
        // This proxy closes a tunnel as soon as either side's input ends, so the input is kept open.
        QProcess tunnel;
        startScript(tunnel, "mkfifo /tmp/in; exec 3<>/tmp/in; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; "
                            "/.sandpiper-gateway/door --connect listed.test 80 <&3 | tail -n 1");
        QCOMPARE(outputOf(tunnel), "192.0.2.1"s);
        QCOMPARE(fetch("other.test"), "403"s);
        QCOMPARE(fetch("a.wide.test"), "192.0.2.3"s);
        QCOMPARE(fetch("10.0.0.2"), "10.0.0.2"s);
        QVERIFY(!contains(control({"exec", m_address, "--", "env"}).output, "hunter2"));
        QVERIFY(!contains(SP_MUST(runProgram("pgrep", {"-af", ("gateway .*" + m_name).c_str()})), "hunter2"));
        proxy.terminate();
        const std::string log = outputOf(proxy);
        SP_CONTAINS(log, "GET http://listed.test/ HTTP/1.1");
        SP_CONTAINS(log, "CONNECT listed.test:80 HTTP/1.1");
        QVERIFY2(!contains(log, "other.test") && !contains(log, "wide.test") && !contains(log, "10.0.0.2"),
                 log.c_str());

        // This one keeps whatever it is sent, as a proxy would that ignores "Connection: close".
        QProcess recorder;
        QVERIFY(serveThere(recorder, {"socat", "-u", "-T1", "TCP4-LISTEN:8888,reuseaddr", "-"}, "8888"));
        control({"exec", m_address, "--", "busybox", "nc", "127.0.0.1", "3128"},
                "POST http://listed.test/ HTTP/1.1\r\nContent-Length: 4\r\n\r\nbodyGET http://other.test/ "
                "HTTP/1.1\r\n\r\n");
        QVERIFY(outputOf(recorder).ends_with("\r\n\r\nbody"));
    }

    void gitReachesAListedSshServer()
    {
        SP_SKIP_IF(RealSshd::whyUnavailable() + desk->addHost("local"));
        // Unlike 127.0.0.1, this address never answers inside the sandbox.
        const std::string place = "127.0.0.2:" + std::to_string(listenOnLoopback().port);
        const RealSshd server({.lines = "ListenAddress " + place});
        const std::string repository = server.home() + "/project";
        SP_MUST(runProgram("git", {"init", "-qb", "trunk", repository.c_str()}));
        SP_MUST(runProgram("git", {"-C", repository.c_str(), "-c", "user.name=a", "-c", "user.email=a@a.test", "commit",
                                   "--allow-empty", "-qm", "First"}));
        const auto session = SP_MUST(desk->create("local", {.network = {{NetworkAccess::Allowlist, {"listed.test"}}}}));
        SP_MUST(
            shell(*session, "umask 077; mkdir ~/.ssh; echo 'StrictHostKeyChecking accept-new' >~/.ssh/config; echo '"
                                + SP_MUST(readFile(server.file("id"), mebibyte)) + "' >~/.ssh/id_ed25519"));
        const std::string list = "git ls-remote ssh://root@" + place + repository + " 2>&1; true";
        SP_CONTAINS(SP_MUST(shell(*session, list)), "not on the allowlist");
        SP_MUST(session->changeNetwork({NetworkChange::Allow, place}, {}));
        SP_CONTAINS(SP_MUST(shell(*session, list)), "refs/heads/trunk");
    }

    void aSandboxWithoutAGatewaySaysSo()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_MUST(desk->create("local", {.name = "plain"}));
        const Reply refused = control({"network", "local/plain", "allow", "a.test"});
        QCOMPARE(refused.status, 1);
        SP_CONTAINS(refused.errors, "It was created with no network");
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
