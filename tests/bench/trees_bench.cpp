#include "tests/bench/trees_bench.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/workspace/transfer.h"
#include "tests/bench/long_line.h"
#include "tests/bench/probed_window.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"

#include <QCoreApplication>

namespace sandpiper::test {
namespace {

constexpr std::array treeSizes = {300, 10'000, 100'000};

/// One job for Sandpiper and for its peer, as shell scripts. They run in the desk's scratch folder, where $tree is a
/// tree of source files.
struct Race
{
    std::string what;
    std::string ours;
    std::string peer;
    std::string theirs;
    double target = 1;
    std::string before = ":"; ///< Runs untimed before each of them.
    std::string check = ":";  ///< Must succeed after each of them, whose output is in the file "out".
};

class TreesBench
{
public:
    TreesBench(Figures &figures, Desk &desk)
        : m_figures(figures)
        , m_desk(desk)
        , m_environment(desk.processEnvironment())
    {
        set("PATH", (QCoreApplication::applicationDirPath() + ':' + m_environment.value("PATH")).toStdString());
    }

    void set(const char *name, const std::string &value) { m_environment.insert(name, value.c_str()); }

    /// Makes $tree, of 20 files in each folder. Each has 550 bytes of Sandpiper's own source, and one has a needle.
    Result<void> useTree(int files)
    {
        const std::string text =
            SP_TRY(shellIn(SANDPIPER_RIG "/../..", "cat core/*/*.cpp views/*/*.cpp | tr -cd '\\n -~'"));
        const std::string tree = m_desk.scratch(fmt::format("{}/tree", files));
        for (int file = 0; file < files; ++file) {
            const std::string folder = fmt::format("{}/part{}/unit{}", tree, file / 1000, file / 20);
            SP_TRY(makePrivateFolder(folder));
            SP_TRY(saveText(fmt::format("{}/file{}.cpp", folder, file), Overwrite::Yes,
                            fmt::format("// {:6}\n{}\n", file == files / 2 ? "nEEdle" : std::to_string(file),
                                        text.substr(static_cast<size_t>(file) * 541 % (text.size() - 539), 539))));
        }
        m_files = files;
        set("tree", tree);
        set("files", std::to_string(files));
        return run("chmod -R a+rX $tree; sync").map([](double) {});
    }

    /// Runs a script, and gives its time in milliseconds.
    Result<double> run(const std::string &script, const char *output = "log") const
    {
        QProcess process;
        process.setProcessEnvironment(m_environment);
        process.setWorkingDirectory(m_desk.scratch("").c_str());
        process.setStandardInputFile(QProcess::nullDevice());
        process.setStandardOutputFile(m_desk.scratch(output).c_str());
        const double began = microsecondsNow();
        process.start("/usr/bin/time", {"-f", "%M", "-o", "peak", "sh", "-ec", script.c_str()});
        if (!process.waitForFinished(600'000) || process.exitCode() != 0)
            return fail(ErrorKind::Failed, script + " failed.",
                        process.readAllStandardError().right(500).toStdString());
        return (microsecondsNow() - began) / 1000;
    }

    Result<void> race(const Race &race)
    {
        std::array<Samples, 2> times;
        double peak = 0;
        for (int round = 0; round < 2 * (m_files < 1000 ? 9 : m_files < 50'000 ? 5 : 3); ++round) {
            SP_TRY(run(race.before));
            times.at(round % 2).push_back(SP_TRY(run(round % 2 == 0 ? race.ours : race.theirs, "out")));
            if (round % 2 == 0)
                peak = std::max(peak, std::stod(SP_TRY(readFile(m_desk.scratch("peak"), kibibyte))) / 1024);
            SP_TRY(round < 2 ? run(race.check) : 0);
            // A job this long needs no repeating to show through the noise.
            if (round == 1 && times[0][0] > 10'000)
                break;
        }
        m_figures.reportRatio(fmt::format("{}, {} files", race.what, m_files).c_str(), "ms", times[0],
                              race.peer.c_str(), times[1], race.target);
        const double earlier = std::exchange(m_earlierTimes[race.what + race.peer], median(times[0]));
        if (m_files == treeSizes.back())
            m_figures.report(
                fmt::format("  {:.1f} times as long as for a tenth of them, target 10; {:.0f} MiB, target 128",
                            median(times[0]) / earlier, peak),
                median(times[0]) <= 10 * earlier && peak < 128);
        return {};
    }

    Result<void> raceAtEachSize(const std::function<Result<void>()> &races)
    {
        for (const int files : treeSizes)
            SP_TRY(useTree(files).and_then(races));
        return {};
    }

private:
    Figures &m_figures;
    Desk &m_desk;
    QProcessEnvironment m_environment;
    int m_files = 0;
    std::map<std::string, double> m_earlierTimes;
};

Result<std::shared_ptr<SessionHandle>> sessionOn(Desk &desk, const std::string &host,
                                                 const RealService::Settings &settings = {})
{
    if (const std::string missing = desk.addHost(host, settings); !missing.empty())
        return fail(ErrorKind::Unsupported, missing);
    return desk.create(host);
}

const std::string findsTheNeedle = "test $(grep -c nEEdle out) = 1";
const std::string hasEveryFile = "test $(sandpiperctl exec $box -- find tree -type f | wc -l) = $files";
const std::string removesTree = "sandpiperctl exec $box -- rm -rf tree; sync";
const std::string forgetsCheckpoints = "rm -rf sandpiper/checkpoints";

} // namespace

Result<void> measureTreesHere(Figures &figures)
{
    Desk desk;
    const auto session = SP_TRY(sessionOn(desk, "folder"));
    TreesBench bench(figures, desk);
    bench.set("box", session->info().address());
    bench.set("work", session->info().workDir);
    return bench.raceAtEachSize([&]() -> Result<void> {
        // Files that are only a moment old are read again by both.
        SP_TRY(bench.run("rm -r $work; mv $tree $work; sleep 3"));
        for (const auto &[peer, target] : {std::pair("grep -r", 1.0), {"rg", 1.5}})
            SP_TRY(bench.race({"grep here", "sandpiperctl grep $box nEEdle", peer, peer + std::string(" nEEdle $work"),
                               target, ":", findsTheNeedle}));

        bench.set("GIT_DIR", desk.scratch("git"));
        bench.set("GIT_WORK_TREE", session->info().workDir);
        SP_TRY(bench.race({"First checkpoint here", "sandpiperctl checkpoint $box", "git add -A",
                           "cd $work; git add -A", 0.5, forgetsCheckpoints + " git; git init -q; sync"}));
        SP_TRY(bench.run(
            "sandpiperctl checkpoint $box; git -c gc.auto=0 -c user.name=a -c user.email=a@b commit -qm all"));
        const double stored = static_cast<double>(diskUsedBy(desk.scratch("sandpiper/checkpoints")));
        const double own =
            static_cast<double>(SP_TRY(session->host().checkpointsOf(session->info().id).list()).at(0).bytes);
        figures.report(
            fmt::format("  It takes {:.2f} MB for {:.2f} MB of files, target no more", stored / 1e6, own / 1e6),
            stored <= own);

        SP_TRY(bench.run(
            "for n in 0 1 2 3 4 5 6 7 8 9; do echo more >>$work/part0/unit$n/file$((n * 20)).cpp; done; sync"));
        return bench.race({"diff of ten changes here", "sandpiperctl diff $box", "git status",
                           "cd $work; git status --short", 1, ":", "test $(grep -c cpp out) = 10"});
    });
}

Result<void> measureTreesInContainer(Figures &figures)
{
    Desk desk;
    const auto session = SP_TRY(sessionOn(desk, "docker"));
    const auto small = SP_TRY(desk.create("docker"));
    TreesBench bench(figures, desk);
    bench.set("DOCKER_HOST", engineUrl("docker"));
    bench.set("box", session->info().address());
    bench.set("id", session->info().id);
    bench.set("small", small->info().address());
    const auto changesOneFile = [](const std::string &box) {
        return "sandpiperctl checkpoint " + box + "; sandpiperctl exec " + box
               + " -- sh -c 'echo more >>tree/part0/unit1/file20.cpp'";
    };
    SP_TRY(bench.useTree(100));
    SP_TRY(bench.run("sandpiperctl put $small $tree .; " + changesOneFile("$small")));

    return bench.raceAtEachSize([&]() -> Result<void> {
        const std::string copies = "docker cp -q $tree $id:/workspace/";
        SP_TRY(bench.race({"put into a container", "sandpiperctl put $box $tree .", "docker cp", copies, 1.3,
                           removesTree, hasEveryFile}));
        SP_TRY(bench.run("sandpiperctl checkpoint $box"));
        SP_TRY(bench.race({"restore there", "sandpiperctl restore $box --yes", "docker cp", copies, 2,
                           "sandpiperctl exec $box -- sh -c 'for f in tree/*/*/*; do echo $$ >>$f; done'; sync",
                           "test $(sandpiperctl exec $box -- find tree -type f -size 550c | wc -l) = $files"}));
        SP_TRY(bench.run(changesOneFile("$box")));
        // A quarter more is within the noise of an engine's answers.
        for (const auto &[what, command] :
             {std::pair("diff of one file", "sandpiperctl diff {} tree/part0/unit1/file20.cpp"),
              {"glob of one folder", "sandpiperctl grep {} --glob 'tree/part0/unit1/*.cpp'"}})
            SP_TRY(bench.race({what, replacedAll(command, "{}", "$box"), "among 100",
                               replacedAll(command, "{}", "$small"), 1.25, ":", "grep -q file20.cpp out"}));
        return {};
    });
}

Result<void> measureTreesOverSsh(Figures &figures)
{
    Desk desk;
    const auto session = SP_TRY(sessionOn(desk, "ssh"));
    const LongLine line(desk.sshd().port(), {20ms});
    TreesBench bench(figures, desk);
    bench.set("box", session->info().address());
    bench.set("ssh", "ssh -F " + desk.sshd().configFile() + " box");
    bench.set("home", desk.sshd().home());
    return bench.raceAtEachSize([&]() -> Result<void> {
        desk.sshd().configure(fmt::format("Port {}\nHostKeyAlias [127.0.0.1]:{}", line.port(), desk.sshd().port()));
        SP_TRY(bench.race({"put at 20 ms", "sandpiperctl put $box $tree .", "tar over ssh",
                           "tar -c -C $tree/.. tree | $ssh tar -x", 1.3, "rm -rf $home/tree; sync",
                           "diff -r $tree $home/tree"}));
        SP_TRY(bench.race({"grep at 20 ms", "sandpiperctl grep $box nEEdle tree", "ssh grep -r",
                           "$ssh grep -r nEEdle tree", 1.5, ":", findsTheNeedle}));
        desk.sshd().configure({});
        SP_TRY(bench.race({"Export on loopback", "sandpiperctl export $box copy.tar.gz", "tar over ssh",
                           "$ssh tar -c tree >copy.tar", 1.5, "rm -f copy.tar*; sync",
                           "test $(tar -tf copy.tar* | grep -c cpp) = $files"}));
        return bench.race({"First checkpoint on loopback", "sandpiperctl checkpoint $box", "tar over ssh",
                           "$ssh tar -c tree >copy.tar", 1.5, forgetsCheckpoints + " copy.tar; sync"});
    });
}

Result<void> measureTreesOnService(Figures &figures)
{
    Desk desk;
    const auto session = SP_TRY(sessionOn(desk, "sandboxd-run", {{"MAX_READ_BYTES", "268435456"}}));
    TreesBench bench(figures, desk);
    bench.set("box", session->info().address());
    bench.set("url", desk.service().url() + "/sessions/" + session->info().id);
    const std::string post = "curl -sSf -H \"X-Sandbox-Token: $" + serviceTokenVariable + "\" ";
    const std::string peer =
        "tar -c -C $tree/.. tree | " + post + "--data-binary @- $url/files/write?path=/workspace/t.tar; " + post
        + R"(--json '{"argv": ["sh", "-c", "tar -xf t.tar && rm t.tar"], "run_id": "'$(printf %032d $$)'"}' $url/run)";
    return bench.raceAtEachSize([&] {
        return bench.race({"put on sandboxd", "sandpiperctl put $box $tree .", "a tar and a command", peer, 1.5,
                           removesTree,
                           "test $(sandpiperctl exec $box -- sh -c 'find tree -type f | wc -l') = $files"});
    });
}

Result<void> measureTreesInPod(Figures &figures)
{
    Desk desk;
    const auto session = SP_TRY(sessionOn(desk, "kubernetes"));
    TreesBench bench(figures, desk);
    bench.set("box", session->info().address());
    bench.set("there", session->info().name + ":" + session->info().workDir + "/tree");
    bench.set("kubectl",
              fmt::format("{}/kubectl --kubeconfig {} -n {}", qgetenv("SANDPIPER_TEST_KUBERNETES").toStdString(),
                          RealCluster::file("kubeconfig"), desk.cluster().space()));
    SP_TRY(bench.raceAtEachSize([&]() -> Result<void> {
        SP_TRY(bench.race({"put into a pod", "sandpiperctl put $box $tree .", "kubectl cp", "$kubectl cp $tree $there",
                           1.3, removesTree, hasEveryFile}));
        return bench.race({"get from a pod", "sandpiperctl get $box tree copy", "kubectl cp", "$kubectl cp $there copy",
                           1.3, "rm -rf copy; sync", "diff -r $tree copy"});
    }));
    return session->change(Ability::Remove, {});
}

} // namespace sandpiper::test
