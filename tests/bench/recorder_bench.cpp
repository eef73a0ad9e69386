#include "tests/bench/recorder_bench.h"

#include "core/base/text.h"
#include "core/recorder/recorder_process.h"
#include "core/recorder/workspace_recorder.h"
#include "core/store/program_log.h"
#include "tests/bench/probed_window.h"
#include "tests/bench/process_facts.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"
#include "tests/views/window/driver.h"

#include <QTest>

#include <QAbstractItemView>
#include <unistd.h>

namespace sandpiper::test {

namespace {

Result<void> measureObserving(Figures &figures)
{
    Desk desk;
    const RecorderProcess recorder(desk.environment());
    SP_TRY(recorder.start({}));
    SP_TRY(recorder.awaitStart({}));
    const std::shared_ptr<SessionHandle> observed = SP_TRY(desk.create("local"));
    // The peer is the same kind of sandbox, of which neither an observer nor the recorder knows.
    Desk other;
    SessionInfo info = SP_TRY(other.create("local"))->info();
    info.observerFolder.clear();
    const std::shared_ptr<SessionHandle> plain = SP_TRY(SP_TRY(other.fleet().host("local"))->open(info));
    for (const auto &session : {observed, plain})
        SP_TRY(shellIn(session->info().workDirOnHost, "mkdir core; cp -r " SANDPIPER_RIG "/../../core/terminal core"));

    const auto compare = [&](const char *what, const std::string &script, int pairs, double maximum) -> Result<void> {
        std::array<Samples, 2> times;
        for (int round = 0; round < 2 * pairs; ++round) {
            const double began = microsecondsNow();
            SP_TRY(shell(round % 2 == 0 ? *observed : *plain, script));
            times.at(round % 2).push_back((microsecondsNow() - began) / 1000);
        }
        figures.reportRatio(what, "ms", times[0], "unrecorded", times[1], maximum);
        return {};
    };
    SP_TRY(compare("A loop of 3,000 programs", "for n in $(seq 3000); do /bin/true; done", 11, 1.25));
    return compare("Building the terminal emulator",
                   "rm -f *.o *.a; ls core/terminal/*.cpp | xargs -P2 -n1 g++ -std=c++20 -O2 -I. -c && ar rc all.a *.o",
                   7, 1.03);
}

Result<void> measureCheckpoint(Figures &figures)
{
    Desk desk;
    const std::string root = desk.scratch("project");
    for (int file = 0; file < 100'000; ++file)
        writeFile(fmt::format("{}/part{}/module{}/file{}.py", root, file / 1000, file / 50, file),
                  std::to_string(file));
    const std::shared_ptr<SessionHandle> session = SP_TRY(desk.create("local", {.workspace = root}));
    WorkspaceRecorder recorder;
    Samples times;
    sync();
    for (int round = 0; round < 16; ++round) {
        writeFile(root + "/part7/module150/file7500.py", "edit " + std::to_string(round));
        const double began = microsecondsNow();
        recorder.follow(*session, now(), {});
        SP_TRY(recorder.compare(session, true, now(), {}));
        times.push_back((microsecondsNow() - began) / 1000);
    }
    if (SP_TRY(session->host().checkpointsOf(session->info().id).list()).size() != 17)
        return fail(ErrorKind::Failed, "Not every edit got a checkpoint.");
    const double first = times.front();
    times.erase(times.begin());
    figures.report(fmt::format("A checkpoint after one edit among 100,000 files: {:.0f} ms, target under 100; the "
                               "first, which reads every folder: {:.0f} ms",
                               median(times), first),
                   median(times) < 100);
    return {};
}

Result<void> measureIdleRecorder(Figures &figures)
{
    Desk desk;
    if (const std::string missing = desk.addHost("docker"); !missing.empty())
        return fail(ErrorKind::Unsupported, missing);
    Outsider agent("docker");
    for (int count = 0; count < 100; ++count)
        SP_TRY(agent.start(uniqueName(), R"({"Labels": {"dev.lcode.sandbox": "1"}})"));
    const RecorderProcess recorder(desk.environment());
    SP_TRY(recorder.start({}));
    const pid_t process = SP_TRY(recorder.awaitStart({})).process;

    // New containers count as in use for two minutes.
    sleepFor(150s, {});
    const double before = ProcessFacts::of(process).cpuSeconds;
    sleepFor(60s, {});
    const ProcessFacts after = ProcessFacts::of(process);
    const double percent = (after.cpuSeconds - before) / 60 * 100;
    figures.report(fmt::format("The recorder with 100 idle containers: {:.2f}% of a core, target under 0.5", percent),
                   percent < 0.5);
    figures.report(fmt::format("Its memory: {:.1f} MiB, target under 40", after.residentMebibytes),
                   after.residentMebibytes < 40);
    return {};
}

Result<void> measureTimeline(Figures &figures)
{
    Desk desk;
    const SessionInfo session = SP_TRY(desk.create("local", {.name = "busy"}))->info();
    for (int number = 0; number < 2000; ++number) {
        ActivityEvent command =
            activityOf(session, ActivityKind::Command, Actor::Agent, fmt::format("make step{}", number));
        command.source = ActivitySource::Observed;
        command.key = command.summary;
        command.duration = 1ms;
        std::vector<ProgramReport> programs;
        for (int serial = 1; serial <= 500; ++serial)
            programs.push_back({command.key,
                                serial,
                                0,
                                command.at,
                                fmt::format("cc -O2 -c src/file{}.c", serial),
                                "/workspace",
                                Phase::Over,
                                {},
                                0,
                                1ms});
        SP_TRY(ProgramLog(desk.fleet().journal()).record(session.host, {&command, 1}, programs));
    }

    Samples times;
    for (int round = 0; round < 5; ++round) {
        Driver driver(desk);
        if (!driver.openRow("sessions", "busy"))
            return fail(ErrorKind::Failed, "The session did not open.");
        const double began = microsecondsNow();
        const auto hasRows = [&driver] {
            return driver.find<QAbstractItemView>("activity")
                   && driver.find<QAbstractItemView>("activity")->model()->rowCount() >= 500;
        };
        if (!driver.clickTab(SessionPage::Activity) || !QTest::qWaitFor(hasRows))
            return fail(ErrorKind::Failed, "The timeline did not open.");
        driver.window().repaint();
        times.push_back((microsecondsNow() - began) / 1000);
        static_cast<void>(driver.clickTab(SessionPage::Overview) && driver.clickRow("sidebar", "Sessions"));
    }
    figures.report(fmt::format("A timeline of a million programs, painted: {:.0f} ms, target under 200", median(times)),
                   median(times) < 200);
    return {};
}

} // namespace

Result<void> measureRecorder(Figures &figures)
{
    SP_TRY(measureObserving(figures));
    SP_TRY(measureCheckpoint(figures));
    SP_TRY(measureTimeline(figures));
    return measureIdleRecorder(figures);
}

} // namespace sandpiper::test
