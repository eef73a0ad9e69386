#include "core/base/system/disk.h"
#include "core/gate/host_policy.h"
#include "tests/core/backends/service_fixture.h"
#include "tests/support/front_door.h"
#include "tests/support/onlooker.h"
#include "tests/support/relay.h"

namespace sandpiper::test {

/// The way to a real sandboxd: TLS, proxies, tokens, and what can go wrong on it.
class ServiceLinkTest : public ServiceFixture
{
    Q_OBJECT

    static HostConfig at(const std::string &url, std::map<std::string, std::string> options = {})
    {
        options[token_option::variable] = serviceTokenVariable;
        return {"far", url, false, options};
    }

    Result<void> reachThrough(const FrontDoor &door)
    {
        SP_TRY(desk->fleet().saveHost(at(door.url()), {}, {}));
        host = SP_TRY(desk->fleet().host("far"));
        return {};
    }

private Q_SLOTS:
    void initTestCase_data() { addReleases({"sandboxd-run"}); }

    void worksOverTlsBehindAPrefix()
    {
        SP_SKIP_IF(Relay::whyUnavailable());
        const FrontDoor door(start().port(), "/team/sandboxd");
        const std::string keys = desk->scratch("keys");
        QVERIFY(makeCertificates(keys));
        const Relay relay("OPENSSL-LISTEN:0,bind=127.0.0.1,verify=0,cert=" + keys + "/server.pem,key=" + keys
                              + "/server-key.pem",
                          "tcp://127.0.0.1:" + std::to_string(door.port()));
        const std::string origin = "https://127.0.0.1:" + std::to_string(relay.port());

        SP_CONTAINS(errorText(desk->fleet().test(at(origin + "/team/sandboxd"), {})), "is not trusted");
        SP_CONTAINS(errorText(desk->fleet().test(at(origin, {{"ca_file", keys + "/ca.pem"}}), {})), "is not sandboxd");
        QVERIFY(door.requests(serviceToken).empty());
        SP_MUST(desk->fleet().saveHost(at(origin + "/team/sandboxd/", {{"ca_file", keys + "/ca.pem"}}), {}, {}));
        QCOMPARE(SP_MUST(shell(*SP_MUST(desk->create("far")), "echo hello")), "hello\n"s);
    }

    void heedsProxyVariablesExceptForLoopback()
    {
        RealService &service = start();
        const FrontDoor proxy(service.port());
        std::map<std::string, std::string> variables = desk->variables();
        variables["HTTP_PROXY"] = proxy.url();
        const Fleet fleet{Environment(variables)};
        SP_MUST(fleet.test(at(service.url()), {}));
        QVERIFY(proxy.requests().empty());
        SP_MUST(fleet.test(at("http://sandboxd.invalid"), {}));
        QVERIFY(!proxy.requests("GET http://sandboxd.invalid/policy").empty());

        SP_CONTAINS(fleet.caution(at("http://sandboxd.invalid")), "plain HTTP");
        SP_CONTAINS(fleet.caution(at("http://127.0.0.1.invalid")), "plain HTTP");
        QCOMPARE(fleet.caution(at(service.url())) + fleet.caution(at("https://sandboxd.invalid")), ""s);
    }

    void theTokenFollowsNoRedirectAndIsNeverRepeated()
    {
        RealService &service = start();
        FrontDoor door(service.port());
        const FrontDoor elsewhere(service.port());
        SP_MUST(reachThrough(door));
        door.answer("/sessions", FrontDoor::reply(307, "", "Location: " + elsewhere.url() + "/sessions\r\n"));
        SP_CONTAINS(errorText(host->list({})), "redirects elsewhere");
        QVERIFY(elsewhere.requests().empty());

        door.answer("/sessions", FrontDoor::reply(400, json("{'detail': 'bad header ") + serviceToken + "\"}"));
        SP_CONTAINS(errorText(host->list({})), "bad header ••••");
        const std::string refusal = errorText(desk->fleet().test(at("http://user:hunter2@127.0.0.1"), {}));
        QVERIFY2(contains(refusal, "password") && !contains(refusal, "hunter2"), refusal.c_str());
    }

    void theServicesOwnRefusalsReadAsSentences()
    {
        RealService &service = start({{"MAX_SESSIONS", "1"}, {"WORKSPACE_ROOT", ""}});
        SP_CONTAINS(errorText(desk->fleet().test({"far", service.url()}, {}, "wrong-token")), "refused the token");
        service.ask("PUT", "/policy", json("{'mem_limit': '1k'}"));
        SP_CONTAINS(errorText(host->create({}, {})), "could not start the sandbox");
        service.ask("PUT", "/policy", json("{'mem_limit': '1g'}"));
        const auto session = SP_MUST(desk->create(kind));
        SP_CONTAINS(errorText(host->create({}, {})), "no room");

        ignoreFailure(shell(*session, "killall sleep; exec tail -f /dev/null"));
        SP_EVENTUALLY(contains(errorText(shell(*session, "true")), "container is gone"));
        SP_EVENTUALLY(find(session->info().id).value()->info().trouble == "container down");
        service.ask("DELETE", "/sessions/" + session->info().id);
        SP_CONTAINS(errorText(shell(*session, "true")), "is closed");
        SP_CONTAINS(errorText(session->usage({})), "could not find the session “" + session->info().id + "”");
    }

    void faultsReadAsSentencesAndKeepTheRows()
    {
        RealService &service = start();
        service.open("one");
        FrontDoor door(service.port());
        SP_MUST(reachThrough(door));
        const std::string page = "<html><body>nginx</body></html>";
        const std::vector<std::pair<std::string, const char *>> faults = {
            {FrontDoor::reply(502, page), "A proxy answered that it cannot reach"},
            {FrontDoor::reply(504, page), "A proxy gave up waiting"},
            {FrontDoor::reply(504, json("{'detail': 'late'}")), "took longer than the service allows"},
            {FrontDoor::reply(404, page), "Something other than sandboxd"},
            {FrontDoor::reply(200, page), "A web page was returned"},
            {FrontDoor::reply(500, "Internal Server Error"), "an internal error"},
            {FrontDoor::reply(409, json("{'detail': 'busy'}")), "cannot carry out the request now. (busy)"},
            {FrontDoor::reply(422, json("{'detail': [{'loc': ['body', 'cpus'], 'msg': 'too low'}]}")),
             "(cpus: too low)"},
            {FrontDoor::reply(200, json("{'sessions': [{'sess")), "cut short"},
            {"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{", "cut short"},
            {FrontDoor::reply(200, json("{'sessions': 7}")), "could not be understood"},
            {FrontDoor::reply(200, json("{'sessions': [{'session_id': '../x', 'created_at': 1e300}]}")),
             "could not be understood"},
        };
        for (const auto &[raw, sentence] : faults) {
            door.answer("/sessions", raw);
            SP_CONTAINS(errorText(host->list({})), sentence);
            QVERIFY(!contains(errorText(host->list({})), "<"));
        }

        door.passEverything();
        const Onlooker onlooker(desk->fleet());
        SP_MUST(desk->fleet().removeHost(kind, {}));
        SP_EVENTUALLY(onlooker.isLive("far") && onlooker.row("one").info.host == "far");
        door.answer("/sessions", "");
        SP_EVENTUALLY(onlooker.host("far").problem.has_value());
        SP_CONTAINS(onlooker.host("far").problem->message, "did not answer in time");
        QVERIFY(onlooker.row("one").staleSince);
        door.passEverything();
        SP_EVENTUALLY(onlooker.isLive("far"));
    }

    void aProxysNotFoundIsNotTakenForTheServices()
    {
        RealService &service = start();
        FrontDoor door(service.port());
        SP_MUST(reachThrough(door));
        SP_MUST(SP_MUST(desk->create("far", {.name = "one"}))->change(Ability::Remove, {}));
        door.answer("/workspaces/one", FrontDoor::reply(404, "<html></html>"));
        Fleet other(desk->environment());
        SP_MUST(other.reload());
        QCOMPARE(SP_MUST(SP_MUST(other.host("far"))->list({})).size(), 1U);
    }

    void takesWhatLaterAndEarlierReleasesSay()
    {
        FrontDoor door(start().port());
        SP_MUST(reachThrough(door));
        door.answer("GET /sessions HTTP",
                    FrontDoor::reply(200, json("{'novel': [], 'sessions': [{'session_id': 'one', 'state': 'migrating', "
                                               "'created_at': 1000, 'last_activity': 1000, "
                                               "'idle_seconds': 60, 'novel': {}}]}")));
        const SessionRow row{SP_MUST(host->list({})).at(0)};
        QCOMPARE(row.info.state, SessionState::Unknown);
        // Its clock says 1970.
        QVERIFY(row.idleTime(now()) >= 60s && row.idleTime(now()) < 2min);

        door.passEverything();
        const auto session = SP_MUST(desk->create("far"));
        const auto offer = [&](const std::string &routes) {
            door.answer("GET / HTTP", FrontDoor::reply(200, json("{'endpoints': ['/sessions', " + routes + "]}")));
            return host->policy().read({});
        };
        SP_MUST(offer("'/sessions/{session_id}/exec', '/sessions/{session_id}/run'"));
        SP_MUST(shell(*session, "true"));
        QVERIFY(door.requests("/exec HTTP").empty());
        SP_CONTAINS(SP_MUST(offer("'/sessions/{session_id}/exec'")).whyLocked, "0.2.25");
        SP_CONTAINS(errorText(SP_MUST(find(session->info().id))->list("/workspace", {})), "This release");

        door.answer(
            "/exec",
            FrontDoor::reply(200, json("{'exit_code': 1, 'output': 'Error: 409 Client Error for http+docker://x'}")));
        SP_CONTAINS(errorText(shell(*session, "true")), "engine could not run");
        door.answer("/exec", FrontDoor::reply(200, json("{'exit_code': 0, 'output': ''}")));
        door.answer("/write", FrontDoor::reply(200, json("{'error': 'disk full'}")));
        SP_CONTAINS(errorText(session->write("/workspace/file", Content::of("x"), {})), "disk full");
    }
};

SP_REGISTER_TEST(ServiceLinkTest)

} // namespace sandpiper::test

#include "service_link_test.moc"
