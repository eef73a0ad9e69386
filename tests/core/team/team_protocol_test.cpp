#include "core/base/system/disk.h"
#include "core/store/journal_rows.h"
#include "core/team/recorder/hub.h"
#include "tests/support/checks.h"
#include "tests/support/team_recorder.h"

namespace sandpiper::test {

/// What a real team's recorder does with each message, from a console that says whatever the test likes.
class TeamProtocolTest : public QObject
{
    Q_OBJECT

    std::optional<TeamRecorder> m_recorder;
    Desk m_own;

    Result<team::Greeting> greet(const std::string &token) { return m_recorder->greet(token, m_own.fleet().journal()); }

    template <typename Wanted>
    static Result<Wanted> await(MessageChannel &channel, const std::function<bool(const Wanted &)> &isIt = {})
    {
        for (const Call call = Call().within(30s); true;) {
            const team::RecorderMessage message =
                SP_TRY(team::decodeRecorderMessage(SP_TRY(channel.receive(call)).value_or(Message()).bytes));
            if (const auto *wanted = std::get_if<Wanted>(&message); wanted && (!isIt || isIt(*wanted)))
                return *wanted;
        }
    }

    static Result<std::int64_t> refusedOf(const team::Greeting &greeting, const ActivityEvent &entry,
                                          Timestamp sentAt = now())
    {
        SP_TRY(greeting.channel->send({team::encode(team::Report{sentAt, {entry}}), true}, {}));
        return SP_TRY(await<team::Stored>(*greeting.channel)).refused;
    }

    static ActivityEvent run(const std::string &id, const std::string &summary, const std::string &host = "folder")
    {
        return {.host = host,
                .sessionId = "s",
                .kind = ActivityKind::Command,
                .actor = Actor::Operator,
                .summary = summary,
                .runId = id};
    }

    std::vector<ActivityEvent> commands()
    {
        return m_recorder->journal().search({.kind = ActivityKind::Command, .withHelpers = true}).value();
    }

private Q_SLOTS:
    void init()
    {
        m_recorder.emplace();
        QCOMPARE(m_recorder->desk().addHost("folder"), ""s);
        SP_MUST(m_recorder->start({"--tls"}));
    }

    void cleanup() { m_recorder.reset(); }

    void theNameComesFromTheTokenAndNobodyAltersAnothersEntry()
    {
        const team::Greeting alice = SP_MUST(greet(m_recorder->addOperator({"alice"})));
        const team::Greeting bob = SP_MUST(greet(m_recorder->addOperator({"bob"})));
        ActivityEvent entry = run("1", "deploy --password hunter2hunter2");
        entry.operatorName = "bob";
        QCOMPARE(SP_MUST(refusedOf(alice, entry)), 0);
        const std::vector<ActivityEvent> before = commands();
        QCOMPARE(before.at(0).operatorName, "alice"s);
        QVERIFY(!contains(before.at(0).summary, "hunter2"));

        entry.problem = "altered";
        QCOMPARE(SP_MUST(refusedOf(bob, entry)), 1);
        for (const auto &alter : std::vector<std::function<void(ActivityEvent &)>>{
                 [](ActivityEvent &one) { one.kind = ActivityKind::Lifecycle; },
                 [](ActivityEvent &one) { one.actor = Actor::Agent; }, [](ActivityEvent &one) { one.host = "unknown"; },
                 [](ActivityEvent &one) { one.runId.clear(); }, [](ActivityEvent &one) { one.origin = "1:1"; }}) {
            ActivityEvent unfit = run("2", "unfit");
            alter(unfit);
            QCOMPARE(SP_MUST(refusedOf(bob, unfit)), 1);
        }
        QVERIFY(commands() == before);

        // An agent's command can be claimed, but neither reworded nor hidden without a trace.
        ActivityEvent agents = run("3", "rm -rf data");
        agents.actor = Actor::Agent;
        SP_MUST(m_recorder->journal().record(agents));
        ActivityEvent claim = run("3", "ls");
        claim.actor = Actor::Internal;
        QCOMPARE(SP_MUST(refusedOf(bob, claim)), 0);
        QCOMPARE(commands().at(0).operatorName + " " + commands().at(0).summary, "bob rm -rf data"s);
    }

    void aKillLosesNothingThatWasAcknowledged()
    {
        const team::Greeting alice = SP_MUST(greet(m_recorder->addOperator({"alice"})));
        std::atomic<int> acknowledged = 0;
        std::jthread reporting([&] {
            while (refusedOf(alice, run(std::to_string(acknowledged), "true")) == 0)
                ++acknowledged;
        });
        SP_EVENTUALLY(acknowledged >= 20);
        m_recorder->kill();
        reporting.join();

        SP_MUST(m_recorder->start({"--tls"}));
        m_recorder->enrol(m_own, {"bob"});
        SP_MUST(team::synchronise(m_own.fleet(), {}));
        std::set<std::string> runs;
        std::ranges::transform(SP_MUST(m_own.fleet().journal().search({.operatorName = "alice"})),
                               std::inserter(runs, runs.end()), &ActivityEvent::runId);
        for (int number = 0; number < acknowledged; ++number)
            QVERIFY(runs.contains(std::to_string(number)));
    }

    void aConsolesWrongClockIsCorrected()
    {
        ActivityEvent entry = run("1", "true");
        entry.at = now() - 3h - 1min;
        QCOMPARE(SP_MUST(refusedOf(SP_MUST(greet(m_recorder->addOperator({"alice"}))), entry, now() - 3h)), 0);
        QVERIFY(std::chrono::abs(commands().at(0).at - (now() - 1min)) < 30s);
    }

    void aTokenGivesOnlyWhatItIsFor()
    {
        SP_REFUSED(Denied, greet("spt_" + randomHex(48)));
        SP_CONTAINS(errorText(greet(m_recorder->addOperator({"prometheus", {}, true}))),
                    "only for reading the metrics");

        const std::string token = m_recorder->addOperator({"carol", {"local"}});
        const std::string settings = m_recorder->desk().fleet().folders().settings;
        QVERIFY(!contains(SP_MUST(readFile(settings + "/operators.json", mebibyte)), token.substr(4)));
        const team::Greeting carol = SP_MUST(greet(token));
        QCOMPARE(SP_MUST(refusedOf(carol, run("1", "elsewhere"))), 1);

        const SessionInfo hidden{.host = "folder", .id = "hidden", .name = "hidden", .tenant = "hidden"};
        SP_MUST(m_recorder->journal().record(std::array{run("2", "hidden"), run("3", "visible", "local")}));
        SP_MUST(KeptOutput(m_recorder->journal())
                    .append(hidden, std::array{OutputPiece{false, "hidden"}}, KeptOutput::Earlier::Keep));
        SP_MUST(UsageHistory(m_recorder->journal())
                    .record(std::array{UsageReading{hidden, now() - 1h, {.memoryBytes = 1}, 1}}));
        SP_MUST(carol.channel->send({team::encode(team::Follow()), true}, {}));
        std::string all = team::encode(carol.welcome);
        SP_MUST(await<team::News>(*carol.channel, [&all](const team::News &news) {
            all += team::encode(news);
            return news.watchedUntil.has_value();
        }));
        SP_CONTAINS(all, "visible");
        QVERIFY2(!contains(all, "hidden") && !contains(all, "folder"), all.c_str());

        SP_MUST(team::Roster(settings).remove("Carol", {}));
        SP_CONTAINS(SP_MUST(await<team::Refusal>(*carol.channel)).reason, "revoked");
    }

    void itsLimitsHold()
    {
        const std::string token = m_recorder->addOperator({"alice"});
        std::vector<team::Greeting> open;
        while (open.size() < team::Hub::maxConnectionsPerOperator)
            open.push_back(SP_MUST(greet(token)));
        SP_CONTAINS(errorText(greet(token)), "8 connections already");

        const team::Report many{now(), std::vector(team::maxEntriesPerReport + 1, run("1", "true"))};
        const std::vector<std::pair<std::string, std::string>> unfit = {
            {team::encode(many), "number of entries"}, {"[[", "JSON"}, {json("{'type': 'exec'}"), "type"}};
        for (size_t place = 0; place < unfit.size(); ++place) {
            SP_MUST(open[place].channel->send({unfit[place].first, true}, {}));
            SP_CONTAINS(SP_MUST(await<team::Refusal>(*open[place].channel)).reason, unfit[place].second);
        }
        ignoreFailure(open[4].channel->send({std::string(team::maxReportBytes + 1, ' '), true}, {}));
        QVERIFY(!failedWith(await<team::Stored>(*open[4].channel), ErrorKind::TimedOut));
        QVERIFY(commands().empty());
        QCOMPARE(SP_MUST(refusedOf(open[5], run("1", "true"))), 0);

        team::Destination newer{{.origin = m_recorder->url(), .tls = {.pin = m_recorder->pin()}, .proxy = ""},
                                true,
                                "/team?version=2",
                                token};
        SP_CONTAINS(errorText(team::Greeting::from(newer, team::dialWithCurl, m_own.fleet().journal(), {})),
                    "version 1 of the protocol");
    }

    void aFollowerThatDoesNotReadHoldsUpNobodyAndLosesNothing()
    {
        const team::Greeting slow = SP_MUST(greet(m_recorder->addOperator({"slow"})));
        const team::Greeting quick = SP_MUST(greet(m_recorder->addOperator({"quick"})));
        for (const team::Greeting *one : {&slow, &quick}) {
            SP_MUST(one->channel->send({team::encode(team::Follow()), true}, {}));
            SP_MUST(
                await<team::News>(*one->channel, [](const team::News &news) { return news.watchedUntil.has_value(); }));
        }
        // This is more than the sockets and the recorder's own buffer hold.
        constexpr size_t count = 2500;
        SP_MUST(m_recorder->journal().write([](Database &database) -> Result<void> {
            for (size_t number = 0; number < count; ++number)
                SP_TRY(journal_rows::store(database, run(std::to_string(number), std::string(10'000, 'x'))));
            return {};
        }));
        for (const team::Greeting *one : {&quick, &slow}) {
            std::multiset<std::string> runs;
            SP_MUST(await<team::News>(*one->channel, [&runs](const team::News &news) {
                std::ranges::transform(news.entries, std::inserter(runs, runs.end()), &ActivityEvent::runId);
                return runs.size() >= count;
            }));
            QCOMPARE(std::set(runs.begin(), runs.end()).size(), count);
        }
    }
};

SP_REGISTER_TEST(TeamProtocolTest)

} // namespace sandpiper::test

#include "team_protocol_test.moc"
