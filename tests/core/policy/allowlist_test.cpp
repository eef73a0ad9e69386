#include "core/gateway/connection_record.h"
#include "core/gateway/proxy_request.h"
#include "core/policy/profile_fields.h"
#include "tests/support/checks.h"

#include "core/base/system/disk.h"
#include "core/gateway/connection_judge.h"
#include "core/gateway/upstream_proxies.h"
#include "tests/support/desk.h"
#include <QTemporaryDir>

namespace sandpiper::test {

/// The gateway's judgements, without a sandbox or a network.
class AllowlistTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void entriesHaveOneSpelling()
    {
        const NetworkAccess access =
            SP_MUST(allowlistOf({" PyPI.org. ", "*.GitHub.com:22", "[::FFFF:10.0.0.5]", "[0::1]:80"}));
        QCOMPARE(joined(access.allowlist, " "), "pypi.org *.github.com:22 10.0.0.5 [::1]:80"s);
        for (const char *unfit : {"", "*", "*.com", "*.10.0.0.1", "a.*.com", "a b", "pypi.org/simple", "me@pypi.org",
                                  "a..b", "a:0", "a:65536", "0x7f.1", "2130706433", "127.1", "::1", "bücher.de"})
            QVERIFY2(failedWith(allowlistOf({unfit}), ErrorKind::Invalid), unfit);
        SP_REFUSED(Invalid, checkProfile({.network = {NetworkAccess::Open, {"pypi.org"}}}));
    }

    void onlyWhatIsListedMatches()
    {
        const NetworkRules list =
            NetworkRules::of({NetworkAccess::Allowlist, {"pypi.org", "*.github.com", "db.example:5432"}});
        for (const char *place : {"pypi.org:443", "PYPI.ORG.:80", "a.b.github.com:443", "db.example:5432"})
            QVERIFY2(verdictOn(SP_MUST(Destination::parse(place)), list) == NetworkVerdict::Allowed, place);
        for (const char *place : {"pypi.org:22", "a.pypi.org:443", "notpypi.org:443", "pypi.org.example:443",
                                  "github.com:443", "notgithub.com:443", "db.example:443"})
            QVERIFY2(verdictOn(SP_MUST(Destination::parse(place)), list) == NetworkVerdict::Unlisted, place);
    }

    void theLatestRuleDecides()
    {
        NetworkRules network = NetworkRules::of({NetworkAccess::Allowlist, {"*.wide.test", "git.test:22"}});
        network.add({"a.wide.test", false});
        network.add({"git.test", false});
        QCOMPARE(verdictOn({"a.wide.test", 443}, network), NetworkVerdict::Denied);
        QCOMPARE(verdictOn({"b.wide.test", 443}, network), NetworkVerdict::Allowed);
        QCOMPARE(verdictOn({"git.test", 22}, network), NetworkVerdict::Denied);
        network.add({"*.wide.test"});
        QCOMPARE(verdictOn({"a.wide.test", 443}, network), NetworkVerdict::Allowed);
        network.isCut = true;
        QCOMPARE(verdictOn({"a.wide.test", 443}, network), NetworkVerdict::Denied);
    }

    void silenceAndUnreadableRulesBothRefuse()
    {
        const QTemporaryDir data;
        const std::string folder = data.filePath("gateway").toStdString();
        const gateway::Settings settings{folder, data.path().toStdString(), {NetworkAccess::Ask, {"listed.test"}}};
        gateway::ConnectionJudge judge(settings, {.host = "local", .name = "box"}, [](const ActivityEvent &) {}, 50ms);
        SP_MUST(judge.admit({"listed.test", 443}));
        SP_CONTAINS(errorText(judge.admit({"other.test", 443})), "Refused: nobody approved it");

        const std::string file = gateway::privateFolderOf(folder) + "/network.json";
        const std::string newer = json("{'version': 2}");
        writeFile(file, newer);
        SP_REFUSED(Denied, judge.admit({"listed.test", 443}));
        SP_REFUSED(Unsupported, gateway::NetworkStore(settings).save({NetworkChange::Restore}, {}));
        QCOMPARE(SP_MUST(readFile(file, kibibyte)), newer);
    }

    void anAnswerUndoesNoDenial()
    {
        const QTemporaryDir data;
        const gateway::Settings settings{
            data.filePath("gateway").toStdString(), data.path().toStdString(), {NetworkAccess::Ask}};
        gateway::ConnectionJudge judge(settings, {.host = "local", .name = "box"}, [](const ActivityEvent &) {}, 30s);
        SP_MUST(gateway::NetworkStore(settings).save({NetworkChange::Deny, "a.test:80"}, {}));
        auto admitting = std::async(std::launch::async, [&judge] { return judge.admit({"a.test", 443}); });
        ApprovalBox approvals(settings.dataFolder);
        SP_EVENTUALLY(!approvals.waiting({}).value().empty());
        SP_MUST(approvals.answer(approvals.waiting({}).value().front().id, Answer::Always, {}));
        SP_MUST(admitting.get());
        SP_MUST(judge.admit({"a.test", 443}));
        SP_CONTAINS(errorText(judge.admit({"a.test", 80})), "has denied this place");
    }

    void theUsersProxyIsChosenAsCurlWouldAndGetsOneRequest()
    {
        const gateway::UpstreamProxies proxies(Environment({{"https_proxy", "me:p%40ss@secure.test:3128"},
                                                            {"HTTP_PROXY", "http://plain.test/"},
                                                            {"NO_PROXY", "10.0.0.0/8, .inside.test,port.test:8080"}}));
        const auto passedOn = [&proxies](const std::string &head) -> Result<std::string> {
            const ProxyRequest request = SP_TRY(ProxyRequest::parse(head));
            const auto proxy = SP_TRY(proxies.choose(request));
            return proxy ? proxy->address.text() + " " + SP_TRY(proxy->headFor(request)) : "direct";
        };
        QCOMPARE(SP_MUST(passedOn("CONNECT port.test:443 HTTP/1.1")),
                 "secure.test:3128 CONNECT port.test:443 HTTP/1.1\r\nHost: port.test:443\r\n"
                 "Proxy-Authorization: Basic bWU6cEBzcw==\r\n\r\n"s);
        QCOMPARE(
            SP_MUST(passedOn("GET http://notinside.test/a HTTP/1.1")),
            "plain.test:80 GET http://notinside.test/a HTTP/1.1\r\nHost: notinside.test\r\nConnection: close\r\n\r\n"s);
        for (const std::string place : {"inside.test", "a.inside.test", "port.test:8080"})
            QCOMPARE(SP_MUST(passedOn("GET http://" + place + "/ HTTP/1.1")), "direct"s);
        for (const std::string header : {"Transfer-Encoding: chunked", "Content-Length : 5", "Content-Length: -1",
                                         "Content-Length: 1\r\ncontent-length: 2", "A: b\r\n Content-Length: 5"})
            SP_REFUSED(Invalid, passedOn("POST http://a.test/ HTTP/1.1\r\n" + header));
        SP_REFUSED(Invalid, passedOn("GET\thttp://other.test/ http://a.test/ HTTP/1.1"));
        SP_REFUSED(Invalid, passedOn("TRACE http://a.test/ HTTP/1.1"));

        const gateway::UpstreamProxies socks(Environment({{"https_proxy", "socks5://me:hunter2@a.test"}, {"A", "b"}}));
        const std::string problem = errorText(socks.choose({{"b.test", 443}}));
        QVERIFY2(contains(problem, "HTTPS_PROXY") && !contains(problem, "hunter2"), problem.c_str());
    }

    void privateAddressesAreKnownInEverySpelling()
    {
        for (const char *address : {"192.0.2.1", "172.32.0.1", "100.128.0.1", "2001:db8::1", "64:ff9b::192.0.2.1"})
            QVERIFY2(isPublicAddress(address), address);
        for (const char *address :
             {"0.0.0.0", "127.9.9.9", "10.1.1.1", "172.31.255.255", "192.168.0.1", "169.254.169.254", "100.100.100.200",
              "168.63.129.16", "255.255.255.255", "::", "::1", "::ffff:127.0.0.1", "::10.0.0.1", "64:ff9b::a00:1",
              "2002:a00:1::", "fd00:ec2::254", "fe80::1", "ff02::1", "name"})
            QVERIFY2(!isPublicAddress(address), address);
    }

    void aRequestGoesOnlyToTheServerThatItNames()
    {
        const ProxyRequest request = SP_MUST(ProxyRequest::parse(
            "GET http://Listed.test?a HTTP/1.1\r\nHOST: other.test\r\nProxy-Authorization: x\r\nAccept: y"));
        QCOMPARE(request.destination.text(), "listed.test:80"s);
        QCOMPARE(request.forwardedHead,
                 "GET /?a HTTP/1.1\r\nHost: listed.test\r\nConnection: close\r\nAccept: y\r\n\r\n"s);
        for (const char *unfit : {"", "GET / HTTP/1.1", "GET http://listed.test@other.test/ HTTP/1.1", "CONNECT a b",
                                  "GET http://other.test#.listed.test HTTP/1.1", "GET ftp://listed.test/ HTTP/1.1"})
            QVERIFY2(!ProxyRequest::parse(unfit), unfit);
    }

    void aFloodOfRefusalsHidesNoAllowedConnection()
    {
        ConnectionRecord record({});
        const Deadline start = Deadline::clock::now();
        const Failure refusal = fail(ErrorKind::Denied, "Refused.");
        std::vector<ActivityEvent> entries;
        for (int port = 1; port < 1000; ++port) {
            if (const auto entry = record.entryFor({"other.test", port}, refusal, start))
                entries.push_back(*entry);
        }
        QCOMPARE(entries.size(), ConnectionRecord::maxInAMinute + 1);
        SP_CONTAINS(entries.back().summary, "than are recorded");
        QVERIFY(record.entryFor({"listed.test", 80}, {}, start));
        QVERIFY(!record.entryFor({"listed.test", 80}, {}, start + 59s));
        QVERIFY(record.entryFor({"listed.test", 80}, {}, start + 60s));
    }
};

SP_REGISTER_TEST(AllowlistTest)

} // namespace sandpiper::test

#include "allowlist_test.moc"
