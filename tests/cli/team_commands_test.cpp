#include "core/base/system/disk.h"
#include "core/gate/host_permissions.h"
#include "core/permissions/presets.h"
#include "tests/cli/sandbox_fixture.h"
#include "tests/support/front_door.h"
#include "tests/support/relay.h"
#include "tests/support/team_recorder.h"

#include <QJsonObject>

#include <future>

namespace sandpiper::test {

/// A team's recorder and its operators, from the command line. The fixture's desk is Alice's.
class TeamCommandsTest : public ControlFixture
{
    Q_OBJECT

    /// Runs a command as another user.
    Reply as(Desk &user, const QStringList &arguments, const std::string &input = {})
    {
        return control(QStringList{"SANDPIPER_HOME=" + QString(user.scratch("sandpiper").c_str()), program()}
                           + arguments,
                       input, "env");
    }

    /// A server of Debian's, which ends with this object.
    struct Peer
    {
        ~Peer()
        {
            process.kill();
            process.waitForFinished();
        }

        void start(const QString &name, const QStringList &flags)
        {
            process.setStandardErrorFile(QProcess::nullDevice());
            process.start(name, flags + QStringList{"--web.listen-address=127.0.0.1:" + QString::number(port)});
        }

        [[nodiscard]] QString url() const { return "http://127.0.0.1:" + QString::number(port); }
        [[nodiscard]] std::string get(const QString &target) const
        {
            return runProgram("curl", {"-sfg", "--noproxy", "*", url() + target}).value_or("");
        }

        int port = listenOnLoopback().port;
        QProcess process;
    };

private Q_SLOTS:
    void itListensOnlyWhereNobodyCanOverhear()
    {
        SP_FAILS_WITH("--behind-proxy", control({"watch", "--listen", "0.0.0.0:0"}));
        SP_FAILS_WITH("ADDRESS:PORT", control({"watch", "--listen", "8443"}));
        SP_FAILS_WITH("plain HTTP", control({"team", "join", "http://recorder.example:8443"}));
        QVERIFY(makeCertificates(desk->scratch("tls")));
        SP_FAILS_WITH("is not the key of", control({"watch", "--listen", "127.0.0.1:0", "--tls-cert", "tls/server.pem",
                                                    "--tls-key", "tls/key.pem"}));
        const std::string unit = control({"watch", "--listen", "[::]:9000", "--print-unit"}).output;
        for (const std::string &part :
             {"LISTEN=[::]:9000 TLS_OPTIONS=--tls"s, "User=sandpiper"s, program().toStdString()})
            SP_CONTAINS(unit, part);
    }

    void joiningNeedsAKnownTokenAndATrustedCertificate()
    {
        TeamRecorder recorder;
        const QString tls = desk->scratch("tls").c_str();
        QVERIFY(makeCertificates(tls.toStdString()));
        SP_MUST(recorder.start({"--tls-cert", tls + "/server.pem", "--tls-key", tls + "/server-key.pem"}));
        const Reply added = as(recorder.desk(), {"recorder", "operator", "add", "alice"});
        const std::string token = split(added.output, ' ').back();
        SP_FAILS_WITH("already an operator", as(recorder.desk(), {"recorder", "operator", "add", "ALICE"}));
        SP_FAILS_WITH("means something else", as(recorder.desk(), {"recorder", "operator", "add", "agent"}));

        const QStringList join = {"team", "join", recorder.url().c_str(), "--yes"};
        const QStringList byAuthority = join + QStringList{"--ca-file", tls + "/ca.pem"};
        const QStringList byPin = join + QStringList{"--pin", recorder.pin().c_str()};
        SP_FAILS_WITH("not trusted", control(join, token));
        SP_FAILS_WITH("does not match the pin",
                      control(join + QStringList{"--pin", "sha256//" + QString(43, 'A') + '='}, token));
        SP_FAILS_WITH("does not know this token", control(byAuthority, "spt_wrong\n"));
        SP_FAILS_WITH("do not follow", control({"team", "status"}));
        SP_FAILS_WITH("own journal", as(recorder.desk(), byPin, token));
        SP_SUCCEEDS(control(byPin, token));
        SP_CONTAINS(control({"team", "status"}).output, "as alice");

        // A renewed certificate is used without a restart.
        QVERIFY(makeCertificates(tls.toStdString()));
        SP_FAILS_WITH("does not match the pin", control({"team", "sync"}));
        SP_SUCCEEDS(control(byAuthority, token));
        SP_SUCCEEDS(control({"team", "sync"}));
        SP_SUCCEEDS(control({"team", "leave"}));
        QVERIFY(!contains(SP_MUST(readFile(desk->fleet().tokensFile(), mebibyte)), "spt_"));
    }

    void theServiceHasTheSameTls()
    {
        SP_SKIP_IF(desk->addHost("local"));
        const QString port = QString::number(listenOnLoopback().port);
        QProcess service;
        start(service,
              {"SANDBOXD_TOKEN=" + QString(serviceToken.c_str()), "SANDBOXD_PORT=" + port, "SANDBOXD_RUNTIMES=box=none",
               program(), "serve", "--on", "local", "--tls"},
              "env");
        const auto stop = qScopeGuard([&service] {
            service.terminate();
            service.waitForFinished();
        });
        QByteArray notes;
        SP_EVENTUALLY(notes.append(service.readAllStandardError()).contains("Serving at https://"));
        SP_SUCCEEDS(control({"host", "add", "secure", "https://127.0.0.1:" + port, "--token-env",
                             serviceTokenVariable.c_str(), "--ca-file", "sandpiper/tls/cert.pem"}));
        SP_SUCCEEDS(control({"new", "secure", "--name", "a"}));
        const std::string bytes = arbitraryBytes(300'000);
        writeFile(desk->scratch("sent"), bytes);
        SP_SUCCEEDS(control({"put", "secure/a", "sent", "sent"}));
        QVERIFY(control({"cat", "secure/a", "sent", "--live"}).output == bytes);
        SP_SUCCEEDS(control({"rm", "secure/a", "--yes"}));
    }

    void actionsHaveNamesAndOutliveAKilledRecorder()
    {
        SP_SKIP_IF(desk->addHost("sandboxd-own-local", {{"OPERATOR_TOKEN", operatorToken}}));
        const QString host = "sandboxd-own-local";
        TeamRecorder recorder;
        SP_MUST(recorder.desk().fleet().saveHost(
            {"prod", desk->service().url(), false, {{token_option::variable, serviceTokenVariable}}}, {}, {}));
        SP_MUST(recorder.start({"--tls"}));
        Desk bob;
        recorder.enrol(*desk, {"alice"});
        recorder.enrol(bob, {"bob"});

        desk->service().open("a", "acme");
        desk->service().run("a", "echo agent");
        SP_SUCCEEDS(control({"exec", host + "/a", "--", "echo", "mine"}));
        SP_SUCCEEDS(control({"policy", "set", host, "pids_limit=77"}));
        const HostPermissions permissions = SP_MUST(desk->fleet().host(host.toStdString()))->permissions();
        Ruleset rules = SP_MUST(presetNamed("permissive"));
        rules.operations[ToolOperation::Execute].rules = {{"touch *", Permission::Ask}};
        SP_MUST(permissions.saveRules(rules, SP_MUST(permissions.readRules({})), {}));
        std::future<QJsonObject> asking =
            std::async(std::launch::async, [this] { return desk->service().run("a", "touch asked"); });
        SP_EVENTUALLY(permissions.waiting({})->size() == 1);
        SP_MUST(permissions.answer(permissions.waiting({})->front(), Answer::Once, {}));
        asking.wait();
        SP_EVENTUALLY(recorder.journal().search({.text = "touch asked"})->size() == 2);
        SP_SUCCEEDS(control({"team", "sync"}));

        // What the recorder has acknowledged is not sent again, and what it has not is.
        recorder.kill();
        SP_SUCCEEDS(control({"exec", host + "/a", "--", "echo", "meanwhile"}));
        SP_CONTAINS(control({"team", "status"}).output, "yet to be told of 1 action");
        SP_FAILS_WITH("never will be", control({"team", "leave"}));
        SP_MUST(recorder.start({"--tls"}));
        SP_SUCCEEDS(control({"team", "sync"}));
        const auto seenByBob = [&](const QString &text) {
            QStringList names;
            for (const QJsonValueRef event : as(bob, {"activity", "prod@team", "--json", "--search", text}).array())
                names << event.toObject()["operator"].toString(event.toObject()["actor"].toString());
            return names.join(' ');
        };
        for (const char *text : {"echo mine", "echo meanwhile", "Change the policy", "Allow once"})
            QCOMPARE(seenByBob(text), "alice");
        QCOMPARE(seenByBob("echo agent"), "agent");
        QCOMPARE(control({"activity", "--json", "--search", "Allow once"}).array().size(), 1);
        SP_CONTAINS(as(bob, {"summary"}).output, "prod@team, by alice: Change the policy");
        QVERIFY(!contains(as(bob, {"activity", "--by", "alice"}).output, "run()"));

        // Her change is intended for everyone, and a stranger's is not.
        QCOMPARE(as(recorder.desk(), {"policy", "drift", "prod"}).status, 0);
        SP_MUST(bob.fleet().saveHost(
            {"mine", desk->service().url(), false, {{token_option::variable, serviceTokenVariable}}}, {}, {}));
        SP_SUCCEEDS(as(bob, {"policy", "drift", "mine"}));
        SP_SUCCEEDS(control({"policy", "set", host, "pids_limit=78"}));
        SP_SUCCEEDS(control({"team", "sync"}));
        SP_SUCCEEDS(as(bob, {"team", "sync"}));
        SP_SUCCEEDS(as(bob, {"policy", "drift", "mine"}));
        SP_SUCCEEDS(as(recorder.desk(), {"policy", "drift", "prod"}));
        Desk stranger;
        SP_MUST(stranger.fleet().saveHost(
            {"s", desk->service().url(), false, {{token_option::variable, operatorTokenVariable}}}, {}, {}));
        SP_SUCCEEDS(as(stranger, {"policy", "set", "s", "pids_limit=77"}));
        QCOMPARE(as(recorder.desk(), {"policy", "drift", "prod"}).status, 3);
        SP_SUCCEEDS(as(bob, {"policy", "accept", "mine"}));
        SP_SUCCEEDS(as(bob, {"team", "sync"}));
        SP_SUCCEEDS(as(recorder.desk(), {"policy", "drift", "prod"}));

        recorder.kill();
        const Reply offline = as(bob, {"activity", "--by", "Alice", "--tenant", "acme"});
        SP_CONTAINS(offline.output, "echo mine");
        SP_CONTAINS(offline.errors, "The team's record is shown as of");
        SP_FAILS_WITH("Nothing is listening", as(bob, {"team", "sync"}));
    }

    void prometheusScrapesItAndAlertmanagerHearsOfAnAlertAndItsEnd()
    {
        for (const std::string name : {"prometheus", "promtool", "prometheus-alertmanager"})
            SP_SKIP_IF(desk->environment().findProgram(name) ? "" : name + " is not installed");
        TeamRecorder recorder;
        SP_SKIP_IF(recorder.desk().addHost("sandboxd-own-local"));
        RealService &service = recorder.desk().service();
        service.open("a", "acme");
        SP_MUST(recorder.start({"--tls"}));
        recorder.enrol(*desk, {"alice"});

        FrontDoor pager(0);
        pager.answer("POST", FrontDoor::reply(200, "ok"));
        Peer alertmanager;
        writeFile(desk->scratch("am.yml"), "route: {receiver: pager, group_wait: 0s, group_interval: 1s}\n"
                                           "receivers: [{name: pager, webhook_configs: [{url: '"
                                               + pager.url() + "'}]}]\n");
        alertmanager.start("prometheus-alertmanager",
                           {("--config.file=" + desk->scratch("am.yml")).c_str(),
                            ("--storage.path=" + desk->scratch("am")).c_str(), "--cluster.listen-address="});
        SP_SUCCEEDS(as(recorder.desk(), {"alerts", "target", "add", "am", "alertmanager", alertmanager.url()}));

        const std::string token = recorder.addOperator({"prometheus", {}, true});
        const std::string certificate = recorder.desk().scratch("sandpiper/tls/cert.pem");
        Peer prometheus;
        writeFile(desk->scratch("p.yml"),
                  "scrape_configs: [{job_name: team, scrape_interval: 1s, scheme: https, authorization: {credentials: "
                      + token + "}, tls_config: {ca_file: " + certificate
                      + "}, static_configs: [{targets: ['127.0.0.1:" + std::to_string(recorder.port()) + "']}]}]\n");
        prometheus.start("prometheus", {("--config.file=" + desk->scratch("p.yml")).c_str(),
                                        ("--storage.tsdb.path=" + desk->scratch("p")).c_str()});

        const QStringList scrape = {"-sf",      "--noproxy",         "*",
                                    "--cacert", certificate.c_str(), (recorder.url() + "/metrics").c_str()};
        QVERIFY(!runProgram("curl", scrape));
        const std::string metrics = SP_MUST(runProgram("curl", scrape + QStringList{"--oauth2-bearer", token.c_str()}));
        SP_SUCCEEDS(control({"check", "metrics"}, metrics, "promtool"));
        QVERIFY(!contains(metrics, "acme"));
        SP_EVENTUALLY(contains(prometheus.get("/api/v1/query?query=sandpiper_sessions==1"),
                               json("'host':'sandboxd-own-local','instance':'127.0.0.1:")));
        SP_CONTAINS(prometheus.get("/api/v1/query?query=sandpiper_sessions==1"), json("'state':'running'"));

        service.stop();
        SP_EVENTUALLY(!pager.requests(json("'status':'firing'")).empty());
        SP_CONTAINS(alertmanager.get("/api/v2/alerts"), "sandboxd-own-local is offline");
        const QJsonObject alert = control({"alerts", "ls", "--json"}).array().at(0).toObject();
        SP_SUCCEEDS(control({"alerts", "ack", QString::number(alert["id"].toInt())}));
        SP_CONTAINS(as(recorder.desk(), {"alerts", "ls"}).output, "acknowledged by alice");
        service.start();
        SP_EVENTUALLY(!pager.requests(json("'status':'resolved'")).empty());
        QCOMPARE(control({"alerts", "ls", "--json"}).array().size(), 0);
    }

    void aColleagueGetsHostsAndProfilesWithoutSecrets()
    {
        SP_SUCCEEDS(
            control({"host", "add", "kept", "https://kept.example", "--token-stdin", "--yes"}, "kept-secret-1\n"));
        SP_SUCCEEDS(control({"host", "add", "asked", "https://asked.example", "--token-command",
                             "echo command-secret-2", "--read-only"}));
        SP_SUCCEEDS(control({"host", "add", "named", "https://named.example", "--token-env", "NAMED_TOKEN"}));
        SP_MUST(desk->fleet().profiles().save(
            {.name = "web", .environment = {{"API_KEY", "variable-secret-3"}, {"PORT", "80"}}}, std::nullopt, {}));
        const Reply exported = control({"team", "export"});
        QVERIFY2(!contains(exported.output, "secret") && !contains(exported.output, "token_kept"),
                 exported.output.c_str());
        SP_CONTAINS(exported.errors, "API_KEY");
        writeFile(desk->scratch("setup.json"),
                  replacedAll(exported.output, json("'token_env'"), json("'token_command': 'touch ran', 'token_env'")));

        Desk bob;
        SP_SUCCEEDS(as(bob, {"host", "add", "kept", "https://his-own.example"}));
        const Reply unasked = as(bob, {"team", "import", "setup.json"});
        SP_FAILS_WITH("--yes", unasked);
        SP_CONTAINS(unasked.output, "with the token in the variable NAMED_TOKEN");
        SP_FAILS_WITH("The host kept is not added", as(bob, {"team", "import", "setup.json", "--yes"}));
        const std::vector<HostConfig> hosts = SP_MUST(SavedHosts(bob.fleet().folders().settings).load());
        QCOMPARE(hosts.size(), 3U);
        QCOMPARE(hosts[0].url, "https://his-own.example"s);
        QVERIFY(hosts[1].readOnly && hosts[2].option(token_option::command).empty());
        QCOMPARE(SP_MUST(bob.fleet().profiles().load("web")).environment,
                 (std::map<std::string, std::string>{{"PORT", "80"}}));
    }
};

SP_REGISTER_TEST(TeamCommandsTest)

} // namespace sandpiper::test

#include "team_commands_test.moc"
