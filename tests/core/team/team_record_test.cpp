#include "core/store/alert_log.h"
#include "core/store/period_summary.h"
#include "tests/support/checks.h"
#include "tests/support/team_recorder.h"

#include <random>

namespace sandpiper::test {

/// Two records as one. The team's recorder is real, and the tests write to both journals what hosts would have
/// reported.
class TeamRecordTest : public QObject
{
    Q_OBJECT

    std::optional<TeamRecorder> m_recorder;
    std::optional<Desk> m_alice;

    Journal &ours() { return m_alice->fleet().journal(); }
    Journal &teams() { return m_recorder->journal(); }
    Result<void> sync() { return team::synchronise(m_alice->fleet(), Call().within(30s)); }

    static ActivityEvent command(const std::string &host, const std::string &name)
    {
        return {.host = host,
                .sessionId = "s",
                .sessionName = "s",
                .kind = ActivityKind::Command,
                .actor = Actor::Agent,
                .summary = name,
                .key = name};
    }

    static std::string linesOf(Journal &journal, ActivityQuery query = {})
    {
        query.kind = query.kind.value_or(ActivityKind::Command);
        query.limit = INT_MAX;
        std::multiset<std::string> lines;
        const std::vector<ActivityEvent> events = journal.search(query).value();
        for (const ActivityEvent &event : events)
            lines.insert(event.host + " " + event.actorName() + " " + event.summary);
        return joined({lines.begin(), lines.end()}, "; ");
    }

    /// One core is used for `count` intervals.
    static Result<void> burn(Journal &journal, const std::string &host, Timestamp start, Milliseconds first,
                             Milliseconds interval, int count)
    {
        std::vector<UsageReading> readings;
        for (int step = 0; step <= count; ++step) {
            const Milliseconds elapsed = first + step * interval;
            readings.push_back(
                {{.host = host, .id = "s", .name = "s", .tenant = "acme", .stateSince = start}, start + elapsed});
            readings.back().usage.cpuTime = elapsed;
            readings.back().usage.memoryBytes = mebibyte;
        }
        return UsageHistory(journal).record(readings);
    }

private Q_SLOTS:
    void init()
    {
        m_recorder.emplace();
        m_alice.emplace();
        QCOMPARE(m_recorder->desk().addHost("folder"), ""s);
        shareHost(m_recorder->desk(), "folder", *m_alice, "mine");
        SP_MUST(m_recorder->start());
        m_recorder->enrol(*m_alice, {"alice"});
    }

    void cleanup()
    {
        m_alice.reset();
        m_recorder.reset();
    }

    void aCommandIsListedOnceInWhateverOrderItIsLearnt()
    {
        Desk bob;
        shareHost(m_recorder->desk(), "folder", bob, "his");
        m_recorder->enrol(bob, {"bob"});
        std::mt19937 random(24);
        std::vector<std::string> names;
        // Each step is taken for all commands at once, but each command has the steps in an order of its own.
        std::array<std::vector<std::function<Result<void>()>>, 3> rounds;
        for (int number = 10; number < 70; ++number) {
            const std::string name = names.emplace_back("job-" + std::to_string(number));
            const bool isOnService = number % 2 == 0;
            ActivityEvent run = command("his", name);
            run.actor = Actor::Operator;
            run.isOwn = true;
            run.key.clear();
            run.runId = isOnService ? name + "/1" : "exec-" + name;
            const auto seenBy = [&](const std::string &host) {
                ActivityEvent seen = command(host, name);
                (isOnService ? seen.likeness : seen.runId) = isOnService ? name : run.runId;
                seen.exitCode = 3;
                return seen;
            };
            std::array<std::function<Result<void>()>, 3> steps = {
                [&bob, run] { return bob.fleet().journal().record(run); },
                [this, seen = seenBy("folder")] { return teams().record(seen); },
                [this, seen = seenBy("mine")] { return ours().record(seen); }};
            std::ranges::shuffle(steps, random);
            for (size_t round = 0; round < steps.size(); ++round)
                rounds.at(round).push_back(steps.at(round));
        }
        for (const auto &steps : rounds) {
            for (const auto &step : steps)
                SP_MUST(step());
            SP_MUST(team::synchronise(bob.fleet(), {}));
            SP_MUST(sync());
        }
        for (const auto &[journal, host] :
             {std::pair(&ours(), "mine"), {&teams(), "folder"}, {&bob.fleet().journal(), "his"}}) {
            QCOMPARE(linesOf(*journal), host + " bob "s + joined(names, "; "s + host + " bob "));
            QCOMPARE(linesOf(*journal, {.onlyFailed = true}), linesOf(*journal));
        }
    }

    void onlyWhatIsDoneOnTheTeamsHostsSinceJoiningIsReported()
    {
        QCOMPARE(m_alice->addHost("folder"), ""s);
        const auto act = [this](const std::string &host, const std::string &what, Milliseconds ago = 0ms) {
            ActivityEvent event =
                activityOf({.host = host, .id = "s", .name = "s"}, ActivityKind::Command, Actor::Operator, what);
            event.at -= ago;
            event.output = "its output";
            return ours().record(event);
        };
        SP_MUST(act("mine", "before joining", 1h));
        SP_MUST(act("mine", "shared"));
        SP_MUST(act("folder", "on another host of the same name"));
        SP_MUST(act("local", "at home"));
        SP_MUST(ours().record(command("mine", "an agent's")));
        SP_MUST(sync());
        QCOMPARE(linesOf(teams()), "folder alice shared"s);
        QCOMPARE(SP_MUST(teams().search({.actor = Actor::Operator})).at(0).output, ""s);

        SP_MUST(m_alice->fleet().saveHost({"mine", "file://" + m_alice->scratch("home")}, "mine", {}));
        SP_MUST(act("mine", "at its new address"));
        SP_MUST(sync());
        QCOMPARE(linesOf(teams()), "folder alice shared"s);
    }

    void aHostThatIsAddedLaterTakesOverItsRecord()
    {
        SP_MUST(m_alice->fleet().removeHost("mine", {}));
        const Timestamp start = now() - 10min;
        SP_MUST(teams().record(std::array{command("folder", "both"), command("folder", "theirs")}));
        SP_MUST(burn(teams(), "folder", start, 0s, 10s, 10));
        SP_MUST(sync());
        QCOMPARE(linesOf(ours()), "folder@team agent both; folder@team agent theirs"s);
        QCOMPARE(SP_MUST(PeriodSummary::read(ours(), {"local"}, start)).commands(), 2);

        shareHost(m_recorder->desk(), "folder", *m_alice, "late");
        SP_MUST(ours().record(command("late", "both")));
        SP_MUST(burn(ours(), "late", start, 0s, 10s, 10));
        SP_MUST(sync());
        QCOMPARE(linesOf(ours()), "late agent both; late agent theirs"s);
        QCOMPARE(SP_MUST(UsageHistory(ours()).totals({}, start - 1h, UsageGrouping::Tenant)).at(0).cpuSeconds, 100);
    }

    void usageThatBothMeasuredCountsOnce()
    {
        const Timestamp start = now() - 30min;
        SP_MUST(burn(teams(), "folder", start, 0s, 30s, 20));
        SP_MUST(burn(ours(), "mine", start, 4s, 14s, 50));
        SP_MUST(UsageHistory(teams()).record(
            std::array{UsageReading{{.host = "folder", .id = "s", .name = "s", .tenant = "acme"}, start, {}, 777}}));
        for (int pass = 0; pass < 2; ++pass) {
            SP_MUST(sync());
            const UsageTotal total = SP_MUST(UsageHistory(ours()).totals({}, start - 1h, UsageGrouping::Session)).at(0);
            QVERIFY2(std::abs(total.cpuSeconds.value_or(0) - 704) <= 2,
                     std::to_string(total.cpuSeconds.value_or(0)).c_str());
            QCOMPARE(total.diskBytes, 777U);
            QCOMPARE(SP_MUST(PeriodSummary::read(ours(), {"mine"}, start - 1h)).sessions.at(0).cpuSeconds,
                     total.cpuSeconds);
            // Joining anew fetches everything again.
            SP_MUST(team::leave(m_alice->fleet(), {}));
            m_recorder->enrol(*m_alice, {"alice" + std::to_string(pass)});
        }
    }

    void keptOutputIsFetched()
    {
        const auto read = [this] {
            std::string text;
            return KeptOutput(ours()).read({"mine", "s"}, {.output = collectInto(text, 2 * mebibyte)}).map([&text] {
                return text;
            });
        };
        const SessionInfo session{.host = "folder", .id = "s", .name = "s"};
        const std::string bytes = arbitraryBytes(900'000);
        SP_MUST(KeptOutput(teams()).append(session, std::array{OutputPiece{false, bytes}}, KeptOutput::Earlier::Keep));
        SP_MUST(sync());
        QVERIFY(SP_MUST(read()) == bytes);
        SP_MUST(
            KeptOutput(teams()).append(session, std::array{OutputPiece{false, "anew"}}, KeptOutput::Earlier::Replace));
        SP_MUST(sync());
        QCOMPARE(SP_MUST(read()), "anew"s);

        SP_MUST(m_alice->fleet().forget({"mine", "s"}));
        SP_MUST(team::leave(m_alice->fleet(), {}));
        m_recorder->enrol(*m_alice, {"again"});
        SP_MUST(sync());
        SP_REFUSED(NotFound, read());
    }

    void aGapIsOneOnlyIfNeitherWatched()
    {
        const Timestamp evening = now() - 10h;
        const auto gap = [](const std::string &host, Timestamp at, Milliseconds length) {
            return ActivityEvent{.at = at,
                                 .host = host,
                                 .kind = ActivityKind::Gap,
                                 .summary = formatDuration(length),
                                 .duration = length};
        };
        SP_MUST(teams().write([](Database &database) { return database.run("DELETE FROM events"); }));
        SP_MUST(teams().record(std::array{gap("folder", evening - 2h, 20min), gap("folder", evening + 3h, 5min)}));
        SP_MUST(ours().noteWatching("mine", "laptop", now()));
        SP_MUST(ours().write([](Database &database) { return database.run("DELETE FROM events"); }));
        SP_MUST(ours().record(std::array{gap("mine", evening - 5h, 30min), gap("mine", evening, 9h)}));
        SP_MUST(ours().noteNotWatching("mine", "laptop", now() - 30min));
        SP_MUST(sync());
        QCOMPARE(linesOf(ours(), {.host = "mine", .kind = ActivityKind::Gap}), "mine host 5 min"s);
        QCOMPARE(SP_MUST(PeriodSummary::read(ours(), {"mine"}, evening - 6h)).gaps.size(), 1U);
    }

    void anAlertThatBothRaisedIsOne()
    {
        const auto lost = [](const std::string &host) {
            return Alert{
                .kind = Alert::FailedExit, .subject = {host, "s"}, .text = host + "/s failed.", .raisedAt = now() - 1h};
        };
        Alert ended = lost("folder");
        SP_MUST(AlertLog(teams()).store({&ended, 1}));
        // The recorder resolves what it does not see for itself.
        SP_EVENTUALLY(AlertLog(teams()).list()->empty());
        SP_MUST(sync());
        QCOMPARE(SP_MUST(AlertLog(ours()).list(now() - 1h)).at(0).text, "mine/s failed."s);

        SP_MUST(AlertLog(ours()).store(std::array{lost("mine")}));
        const std::vector<Alert> both = SP_MUST(AlertLog(ours()).list(now() - 1h));
        QCOMPARE(both.size(), 1U);
        QCOMPARE(both[0].stateName(), "raised");
    }

    void whatARestoredBackupWritesAgainIsNotMissed()
    {
        const QString folder = m_recorder->desk().fleet().folders().data.c_str();
        const std::string backup = m_recorder->desk().scratch("backup.sqlite");
        SP_MUST(teams().read([&backup](Database &database) { return database.run("VACUUM INTO ?1", {backup}); }));
        SP_MUST(teams().record(command("folder", "lost")));
        SP_MUST(teams().record(std::array{command("folder", "a"), command("folder", "b"), command("folder", "c"),
                                          command("folder", "d")}));
        SP_MUST(sync());

        m_recorder->kill();
        SP_MUST(
            runProgram("sh", {"-c", "cd $1; rm journal.sqlite*; cp $2 journal.sqlite", "sh", folder, backup.c_str()}));
        SP_MUST(m_recorder->start());
        SP_MUST(teams().record(command("folder", "new")));
        SP_MUST(sync());
        QCOMPARE(linesOf(ours()),
                 "mine agent a; mine agent b; mine agent c; mine agent d; mine agent lost; mine agent new"s);
    }
};

SP_REGISTER_TEST(TeamRecordTest)

} // namespace sandpiper::test

#include "team_record_test.moc"
