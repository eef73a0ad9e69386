#include "core/service/routes/text_forms.h"
#include "core/service/settings.h"
#include "core/transport/sockets.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <thread>

namespace sandpiper::test {

/// The service's server and settings, in this process.
class WebServerTest : public QObject
{
    Q_OBJECT

    Result<void> listen(const service::WebLimits &limits)
    {
        m_server = SP_TRY(service::WebServer::listen("127.0.0.1", 0, limits, {}));
        const auto router = [](const service::WebRequest &) {
            const auto echo = [](service::WebRequest &request) {
                return service::WebReply{200, "got " + request.body + request.query["q"]};
            };
            return service::Admission{service::problemReply(413, "too much"), echo, service::Lane::Control, 10};
        };
        m_loop = std::jthread([this, router](const std::stop_token &stop) { m_server->serve(router, stop); });
        return {};
    }

    Result<Descriptor> say(const std::string &bytes)
    {
        const int port = *parseInteger<int>(split(m_server->address(), ':').back());
        Descriptor socket = SP_TRY(connectToPort("127.0.0.1", port, 0, {}));
        SP_TRY(writeAll(socket.get(), bytes, {}));
        return socket;
    }

    /// All that comes until the server closes.
    static Result<std::string> hear(const Result<Descriptor> &socket)
    {
        if (!socket)
            return Failure(socket.error());
        std::string heard;
        SP_TRY(pump(std::bind_front(readSome, socket->get()), collectInto(heard, mebibyte),
                    Call().within(Milliseconds(waitTimeout))));
        return heard;
    }

    static Result<service::Settings> settingsWith(const std::string &name, const std::string &value)
    {
        return service::Settings::from(Environment({{"SANDBOXD_" + name, value}, {"SANDBOXD_TOKEN", "t"}}),
                                       RuntimeStore("/nonexistent"));
    }

    std::unique_ptr<service::WebServer> m_server;
    std::jthread m_loop;

private Q_SLOTS:
    void cleanup()
    {
        m_loop = {};
        m_server.reset();
    }

    void whatIsTooLargeOrNotHttpIsRefusedWithItsReason()
    {
        SP_MUST(listen({.idleTime = 50ms}));
        const std::string post = "POST /?q=a+b%2B HTTP/1.1\r\n";
        const std::string both = SP_MUST(hear(say(post + "Content-Length: 2\r\n\r\nhi" + post
                                                  + "Transfer-Encoding: chunked\r\n\r\n2\r\nho\r\n0\r\n\r\n")));
        SP_CONTAINS(both, "got hia b+");
        SP_CONTAINS(both, "got hoa b+");
        SP_CONTAINS(SP_MUST(hear(say(post + "Content-Length: 4000000\r\n\r\n" + std::string(4'000'000, 'x')))),
                    "too much");
        SP_CONTAINS(SP_MUST(hear(say(post + "Transfer-Encoding: chunked\r\n\r\nb\r\n12345678901\r\n0\r\n\r\n"))),
                    "too much");
        SP_CONTAINS(SP_MUST(hear(say(post + "X: " + std::string(40'000, 'x') + "\r\n\r\n"))), "at most 16 KiB");
        SP_CONTAINS(SP_MUST(hear(say(arbitraryBytes(1000)))), "400 Bad Request");
    }

    void slowClientsAreDropped()
    {
        SP_MUST(listen({.headTime = 100ms, .bodyTime = 100ms}));
        for (const char *start : {"", "GET / HT", "POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\nab"})
            QCOMPARE(SP_MUST(hear(say(start))), ""s);
    }

    void connectionsBeyondTheLimitAreTurnedAwayUntilOneEnds()
    {
        SP_MUST(listen({.connections = 2, .headTime = 1h}));
        const Descriptor first = SP_MUST(say(""));
        Descriptor second = SP_MUST(say(""));
        const auto ask = [this] { return hear(say("GET / HTTP/1.0\r\n\r\n")).value_or(""); };
        SP_CONTAINS(ask(), "503");
        second.close();
        SP_EVENTUALLY(contains(ask(), "got"));
    }

    void variablesAreReadAsPeopleWriteThemOrRefusedByName()
    {
        const service::Settings listed =
            SP_MUST(settingsWith("RUNTIMES", " z = img:1 ; mem_limit = 2G , a=@go;network_mode=bridge,\r"));
        QVERIFY(listed.policy.at("default_runtime") == PolicyValue("z"));
        QVERIFY(listed.policy.at("runtimes.z.mem_limit") == PolicyValue(2.0 * gibibyte));
        QVERIFY(listed.runtimes.at("a").isBuilt);
        const service::Settings nested = SP_MUST(settingsWith(
            "RUNTIMES",
            json("{'z': {'runtime': {'name': 'n', 'base_image': 'b', 'packages': ['p']}, 'cpus': 0.5}, 'a': 'img'}")));
        QVERIFY(nested.policy.at("default_runtime") == PolicyValue("z"));
        QCOMPARE(nested.runtimes.at("z").image.pip.at(0), "p"s);
        QVERIFY(SP_MUST(settingsWith("MAX_SESSIONS", "")).policy.at("max_sessions") == PolicyValue());

        for (const auto &[name, value] : {std::pair("TOKEN", ""),
                                          {"OPERATOR_TOKEN", "t"},
                                          {"PORT", "70000"},
                                          {"HOST", ""},
                                          {"PREWARM", "maybe"},
                                          {"IDLE_TIMEOUT", ""},
                                          {"MEM_LIMIT", "lots"},
                                          {"CPUS", "nan"},
                                          {"MAX_OPEN_SESSIONS", "2"},
                                          {"WORK_DIR", "w"},
                                          {"RUNTIMES", "a"},
                                          {"RUNTIMES", "a=@none"},
                                          {"RUNTIMES", "a=b;size=1"},
                                          {"RUNTIMES", "{\"a\": 1}"}})
            SP_CONTAINS(errorText(settingsWith(name, value)), "SANDBOXD_"s + name);
        SP_CONTAINS(errorText(settingsWith("EVICT_IDLE_AFTER", "0")), "SANDBOXD_WORKSPACE_ROOT");
    }

    void basicExpressionsKeepTheirMeaning()
    {
        QCOMPARE(service::fromBasicExpression("*f(a|b)+\\(x\\|^y$\\)\\{2\\}a^$b"),
                 "\\*f\\(a\\|b\\)\\+(x|^y$){2}a\\^\\$b"s);
        QCOMPARE(service::fromBasicExpression("\\<[]\\[:digit:]+]\\."), "\\b[]\\\\[:digit:]+]\\."s);
    }
};

SP_REGISTER_TEST(WebServerTest)

} // namespace sandpiper::test

#include "web_server_test.moc"
