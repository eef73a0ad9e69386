#include "core/base/system/disk.h"
#include "tests/cli/run_fixture.h"
#include "tests/support/onlooker.h"

#include <QDir>

namespace sandpiper::test {

/// An operator's commands, on a real sandboxd whose engine is a host too.
class OperatorCommandsTest : public SandboxFixture
{
    Q_OBJECT

    std::string addHosts(const std::string &kind, const RealService::Settings &settings = {})
    {
        const std::string missing = desk->addHost("docker");
        m_service = kind.c_str();
        return missing.empty() ? desk->addHost(kind, settings) : missing;
    }

    /// Opens a session as an agent would, and makes it the sandbox in use.
    std::string open(const std::string &tenant, const std::string &script = "true")
    {
        const std::string id = uniqueName();
        desk->service().open(id, tenant);
        desk->service().run(id, script);
        box = m_service + "/" + id.c_str();
        return id;
    }

    /// The engine is shared with other tests, so this leaves out the rows that do not mention `id`.
    QList<QJsonObject> rowsOf(const std::string &id, const QStringList &flags = {})
    {
        QList<QJsonObject> rows;
        for (const QJsonValueRef row : control(QStringList{"ps", "--json"} + flags).array()) {
            if (QJsonDocument(row.toObject()).toJson().contains(id.c_str()))
                rows << row.toObject();
        }
        return rows;
    }

    QJsonObject process(const QString &command)
    {
        for (const QJsonValueRef one : control({"top", box, "--json"}).array()) {
            if (one.toObject()["command"] == command)
                return one.toObject();
        }
        return {};
    }

    QJsonObject summary() { return QJsonDocument::fromJson(control({"summary", "--json"}).output.c_str()).object(); }

    QString m_service;

private Q_SLOTS:
    void aSandboxIsOneRowThroughEveryHost_data()
    {
        QTest::addColumn<QString>("kind");
        for (const char *kind : {"sandboxd-run", "sandboxd-exec", "sandboxd-own"}) {
            if (isVariantWanted(kind))
                QTest::newRow(kind) << kind;
        }
    }

    void aSandboxIsOneRowThroughEveryHost()
    {
        QFETCH(QString, kind);
        SP_SKIP_IF(addHosts(kind.toStdString()));
        SP_SKIP_IF(desk->addHost("ssh-docker"));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.isLive("docker") && onlooker.isLive("ssh-docker")
                      && onlooker.isLive(kind.toStdString()));
        const std::string id = open("acme", "echo only-once");

        const QList<QJsonObject> rows = rowsOf(id, {"--usage"});
        QCOMPARE(rows.size(), 1);
        QCOMPARE(rows[0]["host"].toString(), m_service);
        QCOMPARE(rows[0]["tenant"].toString(), "acme");
        QVERIFY(rows[0]["memory_bytes"].toDouble() > 0);

        const QString container = rows[0]["container"].toString();
        QCOMPARE(control({"exec", container, "--", "pwd"}).output, "/workspace\n"s);
        SP_SUCCEEDS(control({"logs", box}));
        SP_BECOMES(QString(control({"activity", box}).output.c_str()).count("only-once"), 1);
    }

    void aContainerReachedTwiceIsOneRow()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        SP_SKIP_IF(desk->addHost("ssh-docker"));
        SP_SUCCEEDS(create("docker"));
        const QString name = box.section('/', 1);
        QCOMPARE(rowsOf(name.toStdString()).size(), 1);
        QCOMPARE(rowsOf(name.toStdString(), {"ssh-docker"}).size(), 1);
        QCOMPARE(control({"exec", "ssh-docker/" + name, "--", "echo", "here"}).output, "here\n"s);
    }

    void aDeviceCodeIsShownWithoutATerminal()
    {
        writeFile(desk->scratch("kubeconfig"),
                  "current-context: one\ncontexts: [{name: one, context: {cluster: c, user: u}}]\n"
                  "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]\n"
                  "users: [{name: u, user: {exec: {command: sh, args: [-c, 'echo Enter AB-12 >&2; sleep 600']}}}]");
        SP_MUST(desk->fleet().saveHost(
            {.name = "one", .url = "k8s://one", .options = {{"kubeconfig", desk->scratch("kubeconfig")}}}, {}, {}));
        QProcess testing;
        start(testing, {"host", "test", "one"});
        QString errors;
        SP_EVENTUALLY(
            errors.append(testing.readAllStandardError()).contains("Log in to the cluster one\nEnter AB-12\n"));
        testing.terminate();
        QVERIFY(testing.waitForFinished());
    }

    void aListedProcessHasTheIdThatItsShellKnows_data()
    {
        QTest::addColumn<QString>("host");
        for (const char *host : {"local", "docker", "podman", "ssh-docker", "kubernetes"}) {
            if (isVariantWanted(host))
                QTest::newRow(host) << host;
        }
    }

    void aListedProcessHasTheIdThatItsShellKnows()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_SUCCEEDS(create(host));
        SP_SUCCEEDS(control({"exec", box, "--background", "--", "sh", "-c",
                             "trap '' TERM; sleep 701 & echo $! >pid; sleep 702; true"}));
        SP_EVENTUALLY(!process("sleep 702").isEmpty());
        const QJsonObject stubborn = process("sleep 701");
        const QString id = QString::number(stubborn["pid"].toInt());
        QCOMPARE(SP_MUST(inside("cat pid")), id.toStdString() + "\n");
        QCOMPARE(stubborn["parent"], process("sleep 702")["parent"]);
        QVERIFY(stubborn["memory_bytes"].toDouble() > 0);

        SP_CONTAINS(control({"top", box, "--end", id}).output, "has ended");
        QVERIFY(process("sleep 701").isEmpty());
        QVERIFY(!process("sleep 702").isEmpty());
        SP_FAILS_WITH("has no process", control({"top", box, "--end", "999999"}));
    }

    void aNetworkIsCutAndRestored()
    {
        SP_SKIP_IF(addHosts("sandboxd-run", {{"NETWORK_MODE", "bridge"}}));
        const std::string id = open("acme");
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.row(id).info.container.info != nullptr);
        SP_FAILS_WITH("is not cut", control({"network", box, "restore"}));
        SP_FAILS_WITH("read-only", control({"--read-only", "network", box, "cut"}));
        SP_CONTAINS(control({"network", box, "cut"}).output, "Cut. ");
        QVERIFY(!contains(SP_MUST(inside("cat /proc/net/route")), "eth"));
        SP_BECOMES(onlooker.row(id).concern(), "network cut"s);
        QVERIFY(!rowsOf(id).value(0)["exposures"].toArray().contains("open-network"));
        SP_MUST(outside("sandpiper/cut-networks", "cp " SANDPIPER_RIG "/../samples/0.6/cut-networks/* *.json"));
        SP_CONTAINS(control({"network", box, "restore"}).output, "Restored. ");
        SP_CONTAINS(SP_MUST(inside("cat /proc/net/route")), "eth");

        SP_BECOMES(onlooker.row(id).concern(), ""s);
        QVERIFY(rowsOf(id).value(0)["exposures"].toArray().contains("open-network"));

        SP_SUCCEEDS(control({"host", "rm", "docker"}));
        SP_FAILS_WITH("engine", control({"network", box, "cut"}));
    }

    void aQuarantineKeepsTheEvidenceThatTheServiceWouldDelete()
    {
        SP_SKIP_IF(addHosts("sandboxd-run", {{"NETWORK_MODE", "bridge"}}));
        const std::string id = open("acme", "echo loot >found.txt; sleep 703 >/dev/null 2>&1 &");
        const Reply unasked = control({"quarantine", box});
        SP_FAILS_WITH("--yes", unasked);
        SP_CONTAINS(unasked.errors, "delete");
        QCOMPARE(rowsOf(id).value(0)["state"].toString(), "running");

        SP_SUCCEEDS(control({"quarantine", box, "--yes", "--into", "evidence"}));
        const std::string kept =
            SP_MUST(outside("evidence", "cd *; tar xzOf workspace.tar.gz; cat processes.tsv activity.jsonl logs.txt"));
        for (const char *part : {"loot\n", "\tsleep 703\n", "found.txt"})
            SP_CONTAINS(kept, part);
        const QJsonObject paused = rowsOf(id).value(0);
        QCOMPARE(paused["state"].toString(), "paused");
        QVERIFY(paused["trouble"].isNull());

        SP_FAILS_WITH("paused", control({"exec", box, "--", "true"}));
        SP_SUCCEEDS(control({"start", box}));
        QVERIFY(!contains(SP_MUST(inside("cat /proc/net/route")), "eth"));
        QVERIFY(!process("sleep 703").isEmpty());
    }

    void ourOwnServiceLeavesAPausedContainerAlone()
    {
        SP_SKIP_IF(addHosts("sandboxd-own"));
        const std::string id = open("acme", "sleep 704 >/dev/null 2>&1 &");
        SP_SUCCEEDS(control({"pause", box, "--yes"}));
        QVERIFY(desk->service().run(id, "true").isEmpty());
        SP_SUCCEEDS(control({"start", box}));
        QVERIFY(!process("sleep 704").isEmpty());
    }

    void aHostIsSearchedAndMeasuredWithoutWakingAnything()
    {
        m_service = "sandboxd-run";
        SP_SKIP_IF(desk->addHost("sandboxd-run", {{"MAX_SESSIONS", "1"}, {"EVICT_IDLE_AFTER", "1"}}));
        const std::string asleep = open("acme", "echo needle-1 >a.txt; dd if=/dev/zero of=big bs=1024 count=3000");
        QTest::qWait(1100);
        const std::string awake = open("globex", "echo needle-2 >b.txt");
        QCOMPARE(desk->service().stateOf(asleep), "hibernated"s);
        const double used = desk->service().lastActivityOf(awake);

        const Reply found = control({"grep", m_service, "needle"});
        SP_SUCCEEDS(found);
        SP_CONTAINS(found.output, asleep + ":a.txt:1:needle-1\n");
        SP_CONTAINS(found.output, awake + ":b.txt:1:needle-2\n");
        QCOMPARE(control({"grep", m_service, "needle", "--filter", "tenant:globex", "--json"}).array().size(), 1);

        SP_SUCCEEDS(control({"filter", "save", "Big", "disk>2m"}));
        QCOMPARE(rowsOf(asleep, {"--filter", "saved:big"}).value(0)["disk_bytes"].toInt() / 1024, 3000);
        QVERIFY(rowsOf(awake, {"--filter", "saved:big"}).isEmpty());
        SP_FAILS_WITH("small", control({"ps", "--filter", "saved:small"}));
        QCOMPARE(desk->service().stateOf(asleep), "hibernated"s);
        QCOMPARE(desk->service().lastActivityOf(awake), used);
    }

    void actionsTakeSeveralSessionsOrAFilter()
    {
        m_service = "sandboxd-own-local";
        SP_SKIP_IF(desk->addHost("sandboxd-own-local"));
        const std::array ids = {open("acme"), open("acme"), open("globex"), open("initech")};
        SP_FAILS_WITH("empty", control({"rm", "--filter", " ", "--yes"}));
        SP_FAILS_WITH("--yes", control({"rm", m_service, "--filter", "tenant:acme"}));
        QCOMPARE(control({"ps", m_service, "--json"}).array().size(), 4);
        SP_SUCCEEDS(control({"rm", m_service, "--filter", "tenant:acme", "--yes"}));
        QCOMPARE(desk->service().ask("GET", "/sessions")["sessions"].toArray().size(), 2);
        SP_FAILS_WITH("no-such",
                      control({"rm", m_service + "/" + ids[2].c_str(), m_service + "/no-such", box, "--yes"}));
        SP_SUCCEEDS(control({"rm", m_service + "/" + ids[2].c_str(), box, "--yes"}));
        QVERIFY(desk->service().ask("GET", "/sessions")["sessions"].toArray().isEmpty());

        QVERIFY(control({"clean", m_service, "--dry-run", "--json"}).array().isEmpty());
        QVERIFY(fileExists(desk->service().workspace(ids[0])));
        SP_SUCCEEDS(control({"clean", m_service, "--stopped-for", "0s", "--yes"}));
        QVERIFY(!fileExists(desk->service().workspace(ids[0])));
    }

    void theSummaryNamesACauseOfDeathAndAGap()
    {
        SP_SKIP_IF(addHosts("sandboxd-run"));
        QCOMPARE(summary()["gaps"].toArray().size(), 3);
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.isLive("docker") && onlooker.isLive("sandboxd-run"));
        SP_SUCCEEDS(control({"policy", "set", m_service, "mem_limit=32m"}));
        const std::string id = open("acme", "echo fine");
        SP_EVENTUALLY(onlooker.row(id).info.container.info != nullptr);
        desk->service().run(id, "tail /dev/zero");

        SP_COMES_TO_CONTAIN(control({"summary"}).output, id + " (tenant acme): out of memory");
        const QJsonObject all = summary();
        QCOMPARE(all["tenants"][0]["name"].toString(), "acme");
        SP_CONTAINS(all["policy"][0]["summary"].toString().toStdString(), "32 MiB");
        SP_COMES_TO_CONTAIN(control({"alerts", "ls"}).output, id + " (tenant acme) ran out of memory");
    }

    void aPolicyThatARestartForgotIsDrift()
    {
        m_service = "sandboxd-run";
        SP_SKIP_IF(desk->addHost("sandboxd-run"));
        SP_SUCCEEDS(control({"policy", "set", m_service, "pids_limit=77"}));
        const std::string intended = control({"policy", "export", m_service}).output;
        const QStringList check = {"policy", "import", m_service, "-", "--dry-run", "--exit-code"};
        SP_SUCCEEDS(control(check, "\xef\xbb\xbf" + intended));
        SP_SUCCEEDS(control({"policy", "drift", m_service}));

        const auto restart = [this] {
            desk->service().stop();
            desk->service().start();
        };
        restart();
        QCOMPARE(control(check, intended).status, 3);
        QCOMPARE(control({"policy", "drift", m_service}).status, 3);
        const Reply doctor = control({"doctor"});
        QCOMPARE(doctor.status, 1);
        SP_CONTAINS(doctor.output, "intended policy");
        SP_CONTAINS(control({"activity", m_service}).output, "77");

        SP_SUCCEEDS(control({"policy", "reapply", m_service}));
        QCOMPARE(desk->service().ask("GET", "/policy")["pids_limit"].toInt(), 77);
        restart();
        SP_CONTAINS(control({"policy", "accept", m_service}).output, "Accepted");
        SP_SUCCEEDS(control({"policy", "drift", m_service}));
    }

    void onePolicyGoesToSeveralServicesOrToNone()
    {
        SP_SKIP_IF(desk->addHost("sandboxd-run"));
        RealService second("sandboxd-own", {{"PIDS_LIMIT", "99"}, {"RUNTIMES", "box=" + testImage()}});
        SP_MUST(desk->fleet().saveHost({"second", second.url(), false, {{"token_env", serviceTokenVariable}}}, {}, {}));
        const Reply compared = control({"policy", "compare", "sandboxd-run", "second"});
        QCOMPARE(compared.status, 3);
        SP_CONTAINS(compared.output, "pids_limit");

        SP_FAILS_WITH("Nothing was sent",
                      control({"policy", "set", "sandboxd-run,second", "pids_limit=55", "runtimes.small.cpus=1"}));
        QVERIFY(desk->service().ask("GET", "/policy")["pids_limit"].toInt() != 55);
        SP_SUCCEEDS(control({"policy", "set", "sandboxd-run,second", "pids_limit=55"}));
        for (RealService *one : {&desk->service(), &second})
            QCOMPARE(one->ask("GET", "/policy")["pids_limit"].toInt(), 55);
    }

    void thresholdsAreSetForATenantAndReadBack()
    {
        SP_SUCCEEDS(control({"alerts", "thresholds", "--tenant", "acme", "CPU=150%", "cpu_for=5m"}));
        SP_FAILS_WITH("cpu_four", control({"alerts", "thresholds", "cpu_four=5m"}));
        SP_FAILS_WITH("nowhere", control({"alerts", "thresholds", "--host", "nowhere", "cpu=5"}));
        SP_CONTAINS(control({"alerts", "thresholds"}).output, "150%");
        SP_SUCCEEDS(control({"alerts", "thresholds", "--tenant", "acme", "cpu=", "cpu_for="}));
        QCOMPARE(control({"alerts", "thresholds", "--json"}).array().size(), 1);
        SP_FAILS_WITH("7", control({"alerts", "silence", "7"}));
    }
};

SP_REGISTER_TEST(OperatorCommandsTest)

} // namespace sandpiper::test

#include "operator_commands_test.moc"
