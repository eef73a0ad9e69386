#include "core/base/units.h"
#include "core/review/session_restore.h"
#include "tests/support/agent_tool.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/front_door.h"
#include "tests/support/onlooker.h"

#include <fmt/format.h>

#include <set>

namespace sandpiper::test {

class DaytonaTest : public QObject
{
    Q_OBJECT

    std::shared_ptr<HostHandle> host() { return m_desk->fleet().host("daytona").value(); }
    DaytonaStandIn &daytona() { return m_desk->daytona(); }

    /// From now on the host's API, though not its toolboxes, is reached through `m_door`.
    Result<void> useDoor()
    {
        HostConfig config = daytona().host("daytona");
        config.url = "daytona+" + m_door.emplace(daytona().port()).url() + "/api";
        return m_desk->fleet().saveHost(config, "daytona", {});
    }

    std::unique_ptr<Desk> m_desk;
    std::optional<FrontDoor> m_door;

private Q_SLOTS:
    void init()
    {
        m_desk = std::make_unique<Desk>();
        SP_SKIP_IF(m_desk->addHost("daytona"));
    }

    void cleanup()
    {
        m_desk.reset();
        m_door.reset();
    }

    void theOfficialSdkAcceptsTheStandInAndEachOfItsStatesHasWords()
    {
        const AgentTool sdk("daytona");
        SP_SKIP_IF(sdk.whyMissing());
        const std::string printed = SP_MUST(
            sdk.run({SANDPIPER_RIG "/daytona/judge.py", (daytona().url() + "/api").c_str(), serviceToken.c_str()}));
        const Json states = SP_MUST(parseJson(printed));
        QVERIFY(states.size() > 20);

        std::set<std::string> said;
        for (const std::string &state : JsonView(states).texts()) {
            daytona().plant(Json::array({{{"name", state}, {"state", state}}}));
            if (state == "destroyed") {
                SP_REFUSED(NotFound, host()->find(state, {}));
                continue;
            }
            const SessionInfo info = SP_MUST(host()->find(state, {}))->info();
            QCOMPARE(info.state == SessionState::Unknown, state.starts_with("unknown"));
            QVERIFY2(said.insert(info.stateInWords() + info.trouble + info.traits->whyMissing(Ability::Start)).second,
                     state.c_str());
            QCOMPARE(info.can(Ability::Commands).has_value(), state == "started");
        }
    }

    void listsEveryPage()
    {
        Json many = Json::array();
        for (int number = 0; number < 450; ++number)
            many.push_back({{"name", fmt::format("box-{}", number)}, {"state", "stopped"}});
        daytona().plant(many);
        std::set<std::string> names;
        for (const SessionInfo &session : SP_MUST(host()->list({})))
            names.insert(session.name);
        QCOMPARE(names.size(), 450U);
        QCOMPARE(split(daytona().takeRequests(), '\n').size(), 3U);
    }

    void lookingStartsNothingAndResetsNoClock()
    {
        const SessionInfo running = SP_MUST(m_desk->create("daytona"))->info();
        const auto resting = SP_MUST(m_desk->create("daytona"));
        SP_MUST(resting->change(Ability::Stop, {}));
        daytona().takeRequests();

        Onlooker onlooker(m_desk->fleet());
        onlooker.monitor().setInterest({running.key(), resting->info().key()});
        SP_EVENTUALLY(onlooker.row(resting->info().name).info.state == SessionState::Stopped);
        const auto looked = SP_MUST(host()->find(running.name, {}));
        SP_MUST(looked->details({}));
        SP_CONTAINS(errorText(looked->list(running.workDir, {})), "idle timer");
        const auto stopped = SP_MUST(host()->find(resting->info().name, {}));
        SP_MUST(stopped->details({}));
        SP_CONTAINS(errorText(stopped->list("/", {})), "is stopped. Start it first.");
        // This handle is from when it ran.
        SP_CONTAINS(errorText(resting->list("/", {})), "is stopped");
        SP_CONTAINS(errorText(resting->openTerminal({}, {})), "is stopped");

        for (const std::string &request : split(daytona().takeRequests(), '\n'))
            QVERIFY2(request.starts_with("GET /api/sandbox"), request.c_str());
    }

    void archivesOnlyWhatIsStoppedAndStartsItAgain()
    {
        auto session = SP_MUST(m_desk->create("daytona"));
        SP_MUST(shell(*session, "echo kept >file"));
        SP_CONTAINS(errorText(session->change(Ability::Archive, {})), "Stop it first.");
        for (const auto &[action, state] : {std::pair(Ability::Stop, SessionState::Stopped),
                                            {Ability::Archive, SessionState::Archived},
                                            {Ability::Start, SessionState::Running}}) {
            SP_MUST(session->change(action, {}));
            session = SP_MUST(m_desk->reopen(session->info()));
            QCOMPARE(session->info().state, state);
        }
        QCOMPARE(SP_MUST(shell(*session, "cat file")), "kept\n"s);
    }

    void treatsEachKindOfSandboxAsDaytonaDoes()
    {
        daytona().plant(SP_MUST(parseJson(json("[{'name': 'machine', 'state': 'started', 'sandboxClass': 'linux-vm'},"
                                               " {'name': 'brief', 'state': 'started', 'autoDeleteInterval': 0},"
                                               " {'name': 'lost', 'state': 'error', 'errorReason': 'runner died'},"
                                               " {'name': 'full', 'state': 'error', 'recoverable': true}]"))));
        SP_MUST(SP_MUST(host()->find("machine", {}))->change(Ability::Pause, {}));
        QCOMPARE(SP_MUST(host()->find("machine", {}))->info().state, SessionState::Paused);

        const auto brief = SP_MUST(host()->find("brief", {}));
        SP_CONTAINS(destructionBy(Ability::Stop, brief->info()), "removes itself");
        SP_MUST(brief->change(Ability::Stop, {}));

        const auto lost = SP_MUST(host()->find("lost", {}));
        QCOMPARE(SP_MUST(lost->details({})).facts.front().value, "runner died"s);
        SP_REFUSED(Unsupported, lost->change(Ability::Start, {}));
        SP_MUST(lost->change(Ability::Remove, {}));

        SP_MUST(SP_MUST(host()->find("full", {}))->change(Ability::Start, {}));
        // Nothing says where it works, and the guess is wrong.
        const auto mended = SP_MUST(host()->find("full", {}));
        QCOMPARE(SP_MUST(shell(*mended, "pwd")), "/workspace/home\n"s);
    }

    void ordersWhatWasChosen()
    {
        QCOMPARE(joined(SP_MUST(host()->images({})), " "), "default-snapshot python-3.12"s);
        const NetworkAccess some = {NetworkAccess::Allowlist, {"pypi.org", "*.github.com"}};
        const auto session = SP_MUST(m_desk->create("daytona", {.image = "python-3.12", .network = some}));
        const Json made = daytona().ask("GET", "/api/sandbox/" + session->info().id);
        QCOMPARE(JsonView(made)["domainAllowList"].text(), "pypi.org,*.github.com"s);
        QCOMPARE(session->info().runtime, "python-3.12"s);
        const Json usual = daytona().ask("GET", "/api/sandbox/" + SP_MUST(m_desk->create("daytona"))->info().id);
        QVERIFY(JsonView(usual)["networkBlockAll"].isTrue());

        SP_CONTAINS(errorText(m_desk->create("daytona", {.image = "nope"})), "Snapshot nope not found");
        SP_REFUSED(Invalid, m_desk->create("daytona", {.memoryLimit = gibibyte}));
        SP_REFUSED(Invalid, m_desk->create("daytona", {.network = {{NetworkAccess::Allowlist, {"pypi.org:22"}}}}));
    }

    void aShortCommandTakesOneRequestAndLeavesNothing()
    {
        const auto session = SP_MUST(m_desk->create("daytona"));
        SP_MUST(session->write(session->info().workDir + "/file", Content::of("x"), {}));
        QVERIFY(!SP_MUST(session->run({.argv = {"sleep", "9"}, .timeout = 1s}, {})).exitCode);
        daytona().takeRequests();
        std::string output;
        SP_MUST(session->run({.argv = {"printf", "%s", "\xff\\n\n"}, .output = collectInto(output, 100)}, {}));
        QCOMPARE(output, "\xff\\n\n"s);
        QCOMPARE(split(daytona().takeRequests(), '\n').size(), 1U);
        QCOMPARE(daytona().run(session->info().id, "ls -A /tmp"), ""s);
    }

    void aFirstCheckpointIsTakenIfAskedForAndInFewRequests()
    {
        const auto session = SP_MUST(m_desk->create("daytona"));
        SP_MUST(shell(*session, "for d in a b c; do mkdir $d; for n in $(seq 150); do echo $n >$d/$n; done; done;"
                                "seq 50000 >b/large; : >c/empty; printf x >\"$(printf 'c/\\377 %%')\""));
        HostConfig config = daytona().host("daytona");
        config.autoCheckpoints = true;
        SP_MUST(m_desk->fleet().saveHost(config, config.name, {}));
        daytona().takeRequests();
        const Onlooker onlooker(m_desk->fleet());
        SP_EVENTUALLY(!workspaceOf(session).checkpoints().list().value().empty());
        QCOMPARE(workspaceOf(session).checkpoints().list().value().front().files, 453U);
        QVERIFY(split(daytona().takeRequests(), '\n').size() < 100);
    }

    void anUnknownEndIsNeverSuccess()
    {
        const auto session = SP_MUST(m_desk->create("daytona"));
        SP_CONTAINS(errorText(session->run({.argv = {"sh", "-c", "kill -s KILL 0"}}, {})), "without an exit status");

        const ByteSink stopIt = [&](std::string_view) { return session->change(Ability::Kill, {}); };
        SP_CONTAINS(errorText(session->run({.argv = {"sh", "-c", "echo begun; sleep 500"}, .output = stopIt}, {})),
                    "is stopped");
    }

    void waitsOutAShortRateLimitAndReportsALongOne()
    {
        SP_MUST(useDoor());
        m_door->answer("GET /api/sandbox", FrontDoor::reply(429, "{}", "Retry-After-authenticated: 3\r\n"));
        SP_CONTAINS(errorText(host()->list(Call().within(2s))), "rate limit");
        QCOMPARE(m_door->requests().size(), 1U);
        m_door->passEverything();
        SP_MUST(host()->list({}));

        m_door->answer("POST /api/sandbox", FrontDoor::reply(429, "{}", "Retry-After-sandbox-create: 300\r\n"));
        for (int round = 0; round < 3; ++round)
            SP_CONTAINS(errorText(m_desk->create("daytona")), "Try again in ");
        QCOMPARE(m_door->requests("POST ").size(), 1U);
        SP_MUST(host()->list({}));

        m_door->answer(
            "GET /api/sandbox",
            FrontDoor::reply(200, json("{'items': []}"),
                             "X-RateLimit-Remaining-authenticated: 0\r\nX-RateLimit-Reset-authenticated: 60\r\n"));
        SP_MUST(host()->list({}));
        SP_CONTAINS(errorText(host()->list({})), "rate limit");
    }

    void aRefusedKeyIsNotSentAgainUnasked()
    {
        SP_MUST(useDoor());
        m_door->answer("GET", FrontDoor::reply(401, "{}"));
        for (int round = 0; round < 3; ++round)
            SP_CONTAINS(errorText(host()->list({})), "refused the key");
        QCOMPARE(m_door->requests().size(), 1U);
        m_door->passEverything();
        host()->reconnect();
        SP_MUST(host()->list({}));
    }

    void keepsTheKeyToItself()
    {
        daytona().plant(SP_MUST(
            parseJson(json("[{'name': 'lure', 'state': 'started', 'toolboxProxyUrl': 'http://elsewhere.invalid'}]"))));
        const auto lure = SP_MUST(host()->find("lure", {}));
        SP_CONTAINS(errorText(shell(*lure, "true")), "key was not sent");

        SP_MUST(useDoor());
        m_door->answer("GET", FrontDoor::reply(403, json("{'message': 'no rights for " + serviceToken + "'}")));
        const std::string said = errorText(host()->list({}));
        SP_CONTAINS(said, "no rights");
        QVERIFY(!contains(said, serviceToken));
    }

    void saysWhenItIsNotDaytonaThatAnswers()
    {
        SP_MUST(useDoor());
        for (const std::string &answer : {FrontDoor::reply(200, "<html>"), FrontDoor::reply(200, "[]"),
                                          FrontDoor::reply(404, "gone"), FrontDoor::reply(302, "")}) {
            m_door->answer("GET", answer);
            SP_CONTAINS(errorText(host()->list({})), "is not Daytona");
        }
        m_door->answer("GET",
                       FrontDoor::reply(200, json("{'items': [7, {'id': 'a', 'state': 1}], 'nextCursor': 'same'}")));
        SP_REFUSED(TooLarge, host()->list({}));
    }
};

SP_REGISTER_TEST(DaytonaTest)

} // namespace sandpiper::test

#include "daytona_test.moc"
