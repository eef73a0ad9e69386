#include "core/gateway/key_request.h"
#include "core/run/settings_copy.h"
#include "tests/support/checks.h"

#include <random>

namespace sandpiper::test {

class RunCredentialsTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void settingsLoseTheirCredentialsAndKeepTheRest_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("before");
        QTest::addColumn<QString>("after");
        QTest::newRow("TOML")
            << "config.toml"
            << "model = 'large'\nmax_output_tokens = 5\nnotify = [\n  'a',\n]\n[providers.own]\nenv_key = "
               "'OWN_API_KEY'\n"
               "bearer_token = '''\nhunter2\n'''\nextra = { 'X-Api-Key' = 'hunter2' "
               "}\n[providers.own.http_headers]\nX-Team = 'hunter2'\n"
               "[mcp_servers.db.env]\nPLAIN = 'hunter2'\n[tui]\n# old_token = 'hunter2'\ntheme = 'dark'\n"
            << "model = 'large'\nmax_output_tokens = 5\n[providers.own]\nenv_key = 'OWN_API_KEY'\n[tui]\ntheme = "
               "'dark'\n";
        QTest::newRow("YAML with CRLF") << ".aider.conf.yml"
                                        << "model: large\r\napi-key:\r\n- gemini=hunter2\r\n\r\n- "
                                           "other=hunter2\r\nOpenAI-API-Key: hunter2\r\ndark: true\r\n"
                                        << "model: large\r\ndark: true\r\n";
        QTest::newRow("variables with a mark")
            << ".env"
            << QChar(0xfeff) + QString("export OPENAI_API_KEY='hunter2'\nMODEL=large\nDB=postgres://me:hunter2@db/a\n")
            << "MODEL=large\n";
        QTest::newRow("JSON with comments")
            << "opencode.jsonc"
            << json("// hunter2\n{'mcp_servers': {}, 'provider': {'apiKey': 'hunter2', 'useToken': true}}").c_str()
            << json("{\n  'provider': {\n    'useToken': true\n  }\n}\n").c_str();
        QTest::newRow("prose") << "AGENTS.md" << "Deploy with --password hunter2 first.\n"
                               << "Deploy with --password •••• first.\n";
        const QString code = "Use Bearer authentication.\ntoken = os.environ[\"GH_TOKEN\"]\napi_key = get_key2()\n"
                             "curl -H \"Authorization: Bearer $TOKEN_2X\" https://me:${PASSWORD}@a.test\n";
        QTest::newRow("code") << "run.py" << code + "secret = 'a1b2c3d4'" << code + "secret = '••••'";
    }

    void settingsLoseTheirCredentialsAndKeepTheRest()
    {
        QFETCH(QString, file);
        QFETCH(QString, before);
        QFETCH(QString, after);
        QCOMPARE(SP_MUST(run::withoutCredentials(file.toStdString(), before.toStdString(), {"mcp_servers", "notify"})),
                 after.toStdString());
    }

    void theBuiltInAgentsLoad()
    {
        const std::vector<KnownAgent> agents = SP_MUST(loadKnownAgents("/nonexistent"));
        for (const char *program : {"claude", "/opt/bin/codex", "gemini", "opencode", "aider", "mini"})
            QVERIFY2(!agentFor(program, agents).keys.empty(), program);
        SP_CONTAINS(agentFor("claude", agents).files.at(".claude.json"),
                    '"' + std::string(BrokeredKey::placeholder.substr(BrokeredKey::placeholder.size() - 20)) + '"');
    }

    void aKeyIsScrubbedFromAReplyHoweverThatIsCut()
    {
        const std::string secret = "sk-sk-0123456789";
        for (unsigned seed = 1; seed <= 500; ++seed) {
            std::mt19937 random(seed);
            std::string reply;
            for (int piece = 0; piece < 10; ++piece)
                reply += (random() % 2 == 0 ? secret : secret.substr(0, random() % 9)) + (random() % 2 == 0 ? " " : "");
            gateway::SecretScrubber scrubber(secret);
            std::string passed;
            for (size_t at = 0, size = 0; at < reply.size(); at += size)
                passed += scrubber.scrub(reply.substr(at, size = 1 + random() % 12));
            passed += scrubber.rest();
            QVERIFY2(passed.size() == reply.size() && !contains(passed, "3") && !contains(passed, "9"), passed.c_str());
        }
        QCOMPARE(gateway::SecretScrubber(secret).scrub("data: task"), "data: task"s);
    }
};

SP_REGISTER_TEST(RunCredentialsTest)

} // namespace sandpiper::test

#include "credentials_test.moc"
