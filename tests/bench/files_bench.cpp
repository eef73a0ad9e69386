#include "tests/bench/files_bench.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "tests/bench/probed_window.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"
#include "views/files/file_tree.h"

#include <QScrollBar>
#include <QTest>

namespace sandpiper::test {
namespace {

struct Cost
{
    Samples milliseconds;
    Samples mebibytes;
};

class FilesBench
{
public:
    explicit FilesBench(Figures &figures)
        : m_figures(figures)
    {}

    Result<void> run()
    {
        SP_TRY(measureHugeFolder());
        SP_TRY(measureDownload());
        const Cost small = SP_TRY(measureComparison(20'000));
        const Cost large = SP_TRY(measureComparison(200'000));
        m_figures.reportRatio("Comparing 200,000 files", "ms", large.milliseconds, "20,000", small.milliseconds, 10);
        m_figures.reportRatio("Memory for 200,000 files", "MiB", large.mebibytes, "20,000", small.mebibytes, 10);
        return {};
    }

private:
    static std::string controlOf(const Desk &desk)
    {
        return fmt::format("env SANDPIPER_NO_DISCOVERY=1 SANDPIPER_HOME={} {}/sandpiperctl", desk.scratch("sandpiper"),
                           QCoreApplication::applicationDirPath().toStdString());
    }

    /// Runs a whole program, adds its time and its peak memory, and gives its output.
    static Result<std::string> timed(const std::string &command, Cost &cost)
    {
        const auto scratch = SP_TRY(ScratchFolder::make());
        const QStringList arguments =
            QString::fromStdString("-f %M -o " + scratch.file("peak") + " " + command).split(' ');
        const double began = microsecondsNow();
        std::string output = SP_TRY(runProgram("/usr/bin/time", arguments));
        cost.milliseconds.push_back((microsecondsNow() - began) / 1000);
        cost.mebibytes.push_back(std::stod(SP_TRY(readFile(scratch.file("peak"), kibibyte))) / 1024);
        return output;
    }

    Result<void> measureHugeFolder()
    {
        ReviewDesk review;
        SP_TRY(review.run("seq 100000 | sed 's/^/file-/' | xargs touch"));
        LiveFleet live(review.desk.fleet());
        if (!QTest::qWaitFor([&] { return live.row(review.session->info().key()) != nullptr; }))
            return fail(ErrorKind::Failed, "The workspace did not appear.");
        const Theme theme(Theme::Choice::Light);
        Theme::styleWidgets();
        FileAccess access(live, review.session->info().key(), nullptr);
        FileTree tree(access, [](const std::string &) { return Cell(); });
        tree.resize(560, 640);
        tree.show();
        std::ignore = QTest::qWaitForWindowExposed(&tree);

        Samples firstRows;
        for (int round = 0; round < 5; ++round) {
            Listing listing = SP_TRY(review.session->list(review.root, {}));
            tree.files().setRoot(review.root);
            const double began = microsecondsNow();
            std::ranges::sort(listing.entries, tree.files().order());
            tree.files().fill(review.root, std::move(listing.entries));
            tree.viewport()->repaint();
            firstRows.push_back((microsecondsNow() - began) / 1000);
        }
        m_figures.report(
            fmt::format("100,000 entries, from arrival to painted rows: {:.0f} ms; target 300", median(firstRows)),
            median(firstRows) < 300 && tree.verticalScrollBar()->maximum() > 99'000);

        Samples frames;
        for (int frame = 1; frame <= 200; ++frame) {
            const double began = microsecondsNow();
            tree.verticalScrollBar()->setValue(tree.verticalScrollBar()->maximum() / 200 * frame);
            tree.viewport()->repaint();
            frames.push_back((microsecondsNow() - began) / 1000);
        }
        m_figures.report(fmt::format("A scrolled frame: {:.1f} ms, {:.1f} at worst; target 16.7", median(frames),
                                     std::ranges::max(frames)),
                         median(frames) < 16.7);
        return {};
    }

    Result<void> measureDownload()
    {
        Desk desk;
        if (const std::string missing = desk.addHost("docker"); !missing.empty())
            return fail(ErrorKind::Unsupported, missing);
        const auto session = SP_TRY(desk.create("docker"));
        const std::string sum =
            SP_TRY(shell(*session, ": >empty; head -c 1073741824 /dev/urandom | tee large | md5sum"));
        const QTemporaryDir memory("/dev/shm/sandpiper-bench");
        const std::string copy = memory.filePath("copy").toStdString();
        const std::string get = controlOf(desk) + " get " + session->info().address();
        const std::array commands = {get + " large " + copy,
                                     fmt::format("docker -H {} cp -q {}:{}/large {}", engineUrl("docker"),
                                                 session->info().id, session->info().workDir, copy)};

        Cost idle;
        SP_TRY(timed(get + " empty " + copy, idle));
        std::array<Cost, 2> costs;
        for (size_t round = 0; round < 14; ++round) {
            QFile::remove(copy.c_str());
            SP_TRY(timed(commands.at(round % 2), costs.at(round % 2)));
            if (round < 2 && SP_TRY(shellIn("/", "md5sum <" + copy)) != sum)
                return fail(ErrorKind::Failed, "A download was not whole.");
        }
        m_figures.reportRatio("Download 1 GiB", "ms", costs[0].milliseconds, "docker cp", costs[1].milliseconds, 1);
        const double extra = std::ranges::max(costs[0].mebibytes) - idle.mebibytes.front();
        m_figures.report(fmt::format("Its memory beyond that for an empty file: {:.1f} MiB; target 32", extra),
                         extra < 32);
        return {};
    }

    Result<Cost> measureComparison(int files)
    {
        const ReviewDesk review;
        for (int file = 0; file < files; ++file)
            writeFile(fmt::format("{}/part{}/unit{}/file{}.py", review.root, file / 1000, file / 20, file),
                      fmt::format("value = {}\n", file));
        // Files that are only a moment old are read again by both.
        SP_TRY(review.run("sleep 3; git init -q; git add .; git -c gc.auto=0 commit -qm all"));
        SP_TRY(review.checkpoint());
        SP_TRY(review.run(
            "for n in 0 1 2 3 4 5 6 7 8 9; do echo more >>part$n/unit$((n * 50))/file$((n * 1000)).py; done; sync"));

        const std::array commands = {controlOf(review.desk) + " diff " + review.session->info().address(),
                                     "git -C " + review.root + " status --short"};
        std::array<Cost, 2> costs;
        for (size_t round = 0; round < 30; ++round) {
            const std::string found = SP_TRY(timed(commands.at(round % 2), costs.at(round % 2)));
            if (QString::fromStdString(found).count(".py") != 10)
                return fail(ErrorKind::Failed, "The ten changes were not found.", found);
        }
        m_figures.reportRatio(fmt::format("Ten changes among {} files", files).c_str(), "ms", costs[0].milliseconds,
                              "git status", costs[1].milliseconds, 1);
        return costs[0];
    }

    Figures &m_figures;
};

} // namespace

Result<void> measureFiles(Figures &figures)
{
    return FilesBench(figures).run();
}

} // namespace sandpiper::test
