#include "tests/cli/run_fixture.h"
#include "tests/support/front_door.h"
#include "tests/support/scripted_model.h"

namespace sandpiper::test {

/// A key reaches its one address, and nothing else.
class RunKeysTest : public RunFixture
{
    Q_OBJECT

    static constexpr const char *fetchEcho =
        "busybox wget -Y off -qO- --header \"Authorization: Bearer $MODEL\" $MODEL_URL/echo";

    static QStringList keyFor(const ScriptedModel &model) { return {"--key", "MODEL=" + model.url() + "/v1"}; }

private Q_SLOTS:
    void theKeyStaysWithTheGateway_data() { addHostsOnThisComputer(); }

    void theKeyStaysWithTheGateway()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        ScriptedModel model;
        variables << QString("MODEL=") + ScriptedModel::key;
        SP_SUCCEEDS(runScript(fetchEcho + QString("; env; echo end; sleep 500"), keyFor(model) << "--detach", host));
        SP_COMES_TO_CONTAIN(screen(), "end\n");
        const std::string shown = control({"screen", "--scrollback", box}).output;
        QCOMPARE(model.requests(), "GET /v1/echo 200\n"s);
        SP_CONTAINS(shown, "Authorization: Bearer " + std::string(std::strlen(ScriptedModel::key), '*'));
        SP_CONTAINS(shown, "MODEL=sandpiper-placeholder");

        // The pattern is split, so that the search does not find its own command line.
        const std::string search = "grep -las 'only-this-0pens-[t]he-model' ";
        QCOMPARE(SP_MUST(outside("sandpiper", search + "-r . || :")), ""s);
        QCOMPARE(SP_MUST(outside("", "for id in $(pgrep -f '[s]andpiper-(gateway|terminal|init)'); do " + search
                                         + "/proc/$id/environ /proc/$id/cmdline || :; done")),
                 ""s);
        QCOMPARE(SP_MUST(inside(search + "/proc/[0-9]*/environ -r /workspace /home/sandbox || :")), ""s);

        SP_SUCCEEDS(control({"stop", box}));
        SP_SUCCEEDS(control({"start", box}));
        SP_CONTAINS(errorText(inside(fetchEcho)), "403");
        SP_SUCCEEDS(controlWithVariables({"attach", "--again", "--detach", box}));
        SP_CONTAINS(SP_MUST(inside(fetchEcho)), "GET /v1/echo");
    }

    void aKeyFromACommandGoesOverVerifiedTls()
    {
        SP_MUST(outside("", "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
                            "-addext subjectAltName=DNS:localhost -keyout key.pem -out model.pem 2>&1"));
        ScriptedModel model({desk->scratch("model.pem").c_str(), desk->scratch("key.pem").c_str()});
        writeFile(desk->scratch("vault"), "\xef\xbb\xbf"s + ScriptedModel::key + "\r\nnotes\r\n");
        SP_SUCCEEDS(control({"key", "set", "MODEL", "--command", ("cat " + desk->scratch("vault")).c_str()}));
        const QString script = "curl -s -H \"x-api-key: $MODEL\" $MODEL_URL/echo";
        SP_CONTAINS(runScript(script, keyFor(model)).output, "certificate");
        QCOMPARE(model.requests(), ""s);
        variables << ("SSL_CERT_FILE=" + desk->scratch("model.pem")).c_str();
        SP_CONTAINS(runScript(script, keyFor(model)).output, "GET /v1/echo HTTP/1.1");
        SP_SUCCEEDS(control({"key", "rm", "MODEL"}));
        SP_FAILS_WITH("There is no key MODEL", runScript(script, keyFor(model)));
    }

    void aReplyStreamsAndACutEndsIt()
    {
        ScriptedModel model;
        variables << QString("MODEL=") + ScriptedModel::key;
        SP_SUCCEEDS(runScript("curl -sN $MODEL_URL/hang; curl -s $MODEL_URL/echo", keyFor(model) << "--detach"));
        SP_COMES_TO_CONTAIN(screen(), "first words");
        SP_SUCCEEDS(control({"network", box, "cut"}));
        SP_COMES_TO_CONTAIN(model.requests(), "abandoned");
        SP_COMES_TO_CONTAIN(screen(), "network has been cut");
    }

    void aRedirectOrAnotherPathGetsNoKey()
    {
        FrontDoor home(0);
        FrontDoor elsewhere(0);
        elsewhere.answer("GET", FrontDoor::reply(200, "arrived\n"));
        home.answer("GET", FrontDoor::reply(307, "", "Location: " + elsewhere.url() + "/\r\n"));
        variables << QString("MODEL=") + ScriptedModel::key;
        const Reply reply =
            runScript("curl -s --location-trusted -H \"x-api-key: $MODEL\" -H \"X-Note: $MODEL\" $MODEL_URL/a;"
                      "curl -s --path-as-is $MODEL_URL/../admin; curl -s -X TRACE $MODEL_URL/a",
                      {"--key", ("MODEL=" + home.url() + "/v1").c_str(), "--allow",
                       "127.0.0.1:" + QString::number(elsewhere.port())});
        SP_CONTAINS(reply.output, "arrived");
        QCOMPARE(home.requests().size(), 1);
        QCOMPARE(home.requests("x-api-key: "s + ScriptedModel::key + "\r\nX-Note: sandpiper-placeholder").size(), 1);
        QCOMPARE(elsewhere.requests("x-api-key: sandpiper-placeholder").size(), 1);
        QVERIFY(elsewhere.requests(ScriptedModel::key).empty());
        SP_FAILS_WITH("has the key MODEL in it",
                      runScript(QString("echo ") + ScriptedModel::key, {"--key", "MODEL=https://a.test"}));
    }

    void aWaitingConnectionMarksTheSandboxAndItsProjectRemembers_data() { addHostsOnThisComputer(); }

    void aWaitingConnectionMarksTheSandboxAndItsProjectRemembers()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        FrontDoor server(0);
        server.answer("GET", FrontDoor::reply(200, "welcome"));
        const QString fetch = ("busybox wget -Y on -qO- " + server.url()).c_str();
        SP_SUCCEEDS(runScript(fetch, {"--detach"}, host));
        SP_BECOMES(agentState(), "waiting");
        QCOMPARE(listed()["agent_note"].toString(), QString("Reach 127.0.0.1:%1?").arg(server.port()));
        SP_SUCCEEDS(control({"approvals", "allow", "--project",
                             control({"approvals", "ls", "--json"}).array().at(0)["id"].toString()}));
        SP_BECOMES(agentState(), "done");
        QCOMPARE(runScript(fetch, {}, host).output, "welcome"s);
    }
};

SP_REGISTER_TEST(RunKeysTest)

} // namespace sandpiper::test

#include "run_keys_test.moc"
