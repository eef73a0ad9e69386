#include "tests/bench/creation_bench.h"

#include "core/assurance/verify.h"
#include "tests/bench/probed_window.h"
#include "tests/support/desk.h"
#include "tests/support/outsider.h"

#include <QProcess>

namespace sandpiper::test {

namespace {

constexpr int creationRounds = 15;
constexpr double maxSecondsToVerify = 30;

using Step = std::function<Result<void>()>;

Result<double> millisecondsFor(const Step &step)
{
    const double began = microsecondsNow();
    SP_TRY(step());
    return (microsecondsNow() - began) / 1000;
}

Result<void> runPeer(const QString &program, const QString &arguments)
{
    QProcess process;
    process.start(program, QProcess::splitCommand(arguments));
    if (!process.waitForFinished() || process.exitCode() != 0)
        return fail(ErrorKind::Failed, program.toStdString() + " failed.",
                    process.readAllStandardError().toStdString());
    return {};
}

Result<void> runDocker(const std::string &arguments)
{
    return runPeer("docker", ("-H " + engineUrl("docker") + " " + arguments).c_str());
}

Result<double> timeDocker()
{
    const std::string name = uniqueName();
    Result<double> time = millisecondsFor([&name]() -> Result<void> {
        // As the standard profile has it.
        const char *settings = "--network none --init --memory 1g --memory-swap 1g --pids-limit 512 "
                               "--security-opt no-new-privileges --workdir /workspace";
        SP_TRY(runDocker(fmt::format("run --detach {} --name {} {} sleep 600", settings, name, testImage())));
        return runDocker("exec " + name + " true");
    });
    SP_TRY(runDocker("rm --force " + name));
    return time;
}

Result<double> timeBubblewrap()
{
    return millisecondsFor([] { return runPeer("bwrap", "--unshare-all --ro-bind / / --proc /proc --dev /dev true"); });
}

Result<double> timeCreation(Desk &desk, const std::string &host, HostHandle::Baseline baseline)
{
    const std::shared_ptr<HostHandle> handle = SP_TRY(desk.fleet().host(host));
    const SandboxSpec spec{.name = uniqueName(), .image = host == "local" ? "" : testImage()};
    std::shared_ptr<SessionHandle> session;
    const double time = SP_TRY(millisecondsFor([&]() -> Result<void> {
        session = SP_TRY(handle->open(SP_TRY(handle->create(spec, {}, baseline)).info));
        if (SP_TRY(session->run({.argv = {"true"}}, {})).exitCode != 0)
            return fail(ErrorKind::Failed, "The first command failed on " + host + ".");
        return {};
    }));
    SP_TRY(session->change(Ability::Remove, {}));
    return time;
}

Result<void> measureVerify(Desk &desk, const std::string &host, Figures &figures)
{
    const Profile profile = SP_TRY(desk.fleet().profiles().load("locked-down"));
    const std::shared_ptr<SessionHandle> session = SP_TRY(desk.create(host, {.profile = profile}));
    const double began = microsecondsNow();
    SP_TRY(verify(*session, {}));
    const double seconds = (microsecondsNow() - began) / 1e6;
    figures.report(fmt::format("A full verify on {}: {:.1f} s", host, seconds), seconds < maxSecondsToVerify);
    return {};
}

} // namespace

Result<void> measureCreation(Figures &figures)
{
    struct Contest
    {
        const char *host;
        const char *what;
        const char *peer;
        Result<double> (*timePeer)();
        double maximum;
    };
    for (const Contest &contest :
         {Contest{"docker", "Create to first command on Docker", "docker run and exec", timeDocker, 1},
          Contest{"local", "Create to first command on local", "bare bwrap", timeBubblewrap, 3}}) {
        Desk desk;
        if (const std::string missing = desk.addHost(contest.host); !missing.empty())
            return fail(ErrorKind::Unsupported, missing);
        Samples ours;
        Samples withoutCheckpoint;
        Samples theirs;
        for (int round = 0; round < creationRounds; ++round) {
            ours.push_back(SP_TRY(timeCreation(desk, contest.host, HostHandle::Baseline::Checkpoint)));
            withoutCheckpoint.push_back(SP_TRY(timeCreation(desk, contest.host, HostHandle::Baseline::None)));
            theirs.push_back(SP_TRY(contest.timePeer()));
        }
        figures.reportRatio(contest.what, "ms", ours, contest.peer, theirs, contest.maximum);
        figures.reportRatio("The same without its first checkpoint", "ms", withoutCheckpoint, contest.peer, theirs,
                            contest.maximum);
        SP_TRY(measureVerify(desk, contest.host, figures));
    }
    return {};
}

} // namespace sandpiper::test
