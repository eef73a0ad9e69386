#include "tests/bench/review_bench.h"

#include "tests/bench/probed_window.h"
#include "tests/support/review_desk.h"
#include "tests/views/window/driver.h"
#include "views/changes/review_state.h"
#include "views/code/diff_view.h"

#include <QScrollBar>

namespace sandpiper::test {
namespace {

std::string sourceOf(int file, int lines, int version)
{
    std::string text;
    for (int line = 0; line < lines; ++line) {
        // Every other run of five lines changes, so each file has many hunks.
        const int value = line % 20 < 5 ? version : 0;
        text += fmt::format("    total_{0} = round(amounts[{1}] * rate(\"item {0}\", {2}), 2)  # Step {0}.\n", line,
                            file, value);
    }
    return text;
}

/// Scrolls from the top by a page at a time, and gives the milliseconds that each step took to paint.
Samples scrollThrough(QAbstractScrollArea &view)
{
    Samples frames;
    QScrollBar &bar = *view.verticalScrollBar();
    for (int step = 0; step < 200; ++step) {
        const double began = microsecondsNow();
        bar.setValue(step * bar.pageStep() % (bar.maximum() + 1));
        view.viewport()->repaint();
        frames.push_back((microsecondsNow() - began) / 1000);
    }
    std::ranges::sort(frames);
    return frames;
}

Result<void> measureReading(Figures &figures)
{
    constexpr int files = 2000;
    ReviewDesk review;
    const auto writeAll = [&review](int version) {
        for (int file = 0; file < files; ++file)
            writeFile(fmt::format("{}/part{:03}/file{}.py", review.root, file / 20, file),
                      sourceOf(file, file == 0 ? 2000 : 100, version));
    };
    writeAll(1);
    SP_TRY(review.checkpoint());
    writeAll(2);

    Samples firstPaints;
    for (int round = 0; round < 5; ++round) {
        Driver driver(review.desk);
        driver.window().resize(1440, 820);
        if (!driver.openRow("sessions", review.session->info().name.c_str()))
            return fail(ErrorKind::Failed, "The workspace did not appear.");
        if (!driver.clickTab(SessionPage::Changes))
            return fail(ErrorKind::Failed, "The tab did not open.");
        for (const Deadline end = Deadline::clock::now() + 1min;
             !driver.find("diff") || driver.find<DiffView>("diff")->document().hunks.empty();) {
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
            if (Deadline::clock::now() > end)
                return fail(ErrorKind::Failed, "No difference was shown.");
        }
        driver.window().repaint();
        // The clock starts once the files have been read, so it also covers pairing them and sorting them into groups.
        const Timestamp read = driver.window().findChild<ReviewState *>()->comparison()->after.at.value();
        firstPaints.push_back(static_cast<double>((now() - read).count()));
        if (round < 4)
            continue;

        if (!QTest::qWaitFor([&] { return driver.text("totals").contains("+50475 −50475"); }, 60'000))
            return fail(ErrorKind::Failed, "The totals are wrong.", driver.text("totals").toStdString());
        for (const char *name : {"changes", "diff"}) {
            const Samples frames = scrollThrough(*driver.find<QAbstractScrollArea>(name));
            const double slow = frames[frames.size() * 99 / 100];
            figures.report(
                fmt::format("Scrolling the review's {} by a page: median {:.1f} ms, 99% {:.1f} ms; target under 16",
                            name, median(frames), slow),
                slow < 16);
        }
    }
    figures.report(
        fmt::format("2,000 files and 100,950 changed lines: the list and the first file are painted {:.0f} ms after "
                    "the comparison; target under 300",
                    median(firstPaints)),
        median(firstPaints) < 300);
    return {};
}

Result<void> measureTaking(Figures &figures, int commits)
{
    Desk desk;
    if (const std::string missing = desk.addHost("local"); !missing.empty())
        return fail(ErrorKind::Unsupported, missing);
    for (int file = 0; file < 1000; ++file)
        writeFile(desk.scratch(fmt::format("project/part{}/file{}.py", file / 20, file)), sourceOf(file, 100, 0));
    SP_TRY(shellIn(desk.scratch("project"), "git init -qb main; git add .; git commit -qm base; git gc -q"));
    const QString control = QCoreApplication::applicationDirPath() + "/sandpiperctl";
    const auto timed = [&desk](const QString &program, const QStringList &arguments) -> Result<double> {
        QProcess process;
        process.setProcessEnvironment(desk.processEnvironment());
        process.setWorkingDirectory(desk.scratch("").c_str());
        const double began = microsecondsNow();
        process.start(program, arguments);
        if (!process.waitForFinished(300'000) || process.exitCode() != 0)
            return fail(ErrorKind::Failed, program.toStdString() + " failed.",
                        process.readAllStandardError().toStdString());
        return (microsecondsNow() - began) / 1000;
    };
    const std::string work =
        fmt::format("for n in $(seq {}); do for k in 1 2 3 4 5 6 7 8 9 10; do f=$(((n * 10 + k) * 7 % 1000)); "
                    "echo \"step = $n\" >>part$((f / 20))/file$f.py; done; git commit -qam \"Step $n\"; done",
                    commits);

    Samples ours;
    Samples theirs;
    for (int round = 0; round < 5; ++round) {
        // Each round has a sandbox of its own, so nothing is left from an earlier take.
        const QString name = QString("box%1").arg(round);
        SP_TRY(timed(control, {"run", "--name", name, "--project", "project", "--", "sh", "-c", work.c_str()}));
        const std::shared_ptr<SessionHandle> box =
            SP_TRY(SP_TRY(desk.fleet().host("local"))->find(name.toStdString(), {}));
        const PrivateGit git = box->host().privateGitOf(box->info().id);
        const std::string gitFolder = git.gitFolder(SP_TRY(git.load()).repositories.front());
        SP_TRY(shellIn(desk.scratch(""),
                       "rm -rf ours theirs source; cp -a project ours; cp -a project theirs; cp -a " + gitFolder
                           + " source; echo $PWD/project/.git/objects >source/objects/info/alternates; sleep 1; sync"));
        ours.push_back(SP_TRY(timed(control, {"take", "local/" + name, "--into", "ours", "--branch", "work"})));
        theirs.push_back(SP_TRY(timed("git", {"-C", "theirs", "fetch", "-q", "../source", "HEAD:work"})));
        SP_TRY(shellIn(desk.scratch(""),
                       "test $(git -C ours rev-parse work) = $(git -C theirs rev-parse work); git -C ours fsck"));
        SP_TRY(box->change(Ability::Purge, {}));
    }
    figures.reportRatio(fmt::format("Taking {} commits of ten files", commits).c_str(), "ms", ours, "git fetch", theirs,
                        1.5);
    return {};
}

} // namespace

Result<void> measureReview(Figures &figures)
{
    SP_TRY(measureReading(figures));
    SP_TRY(measureTaking(figures, 20));
    return measureTaking(figures, 200);
}

} // namespace sandpiper::test
