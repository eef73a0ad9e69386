#include "tests/support/review_desk.h"

#include "core/workspace/transfer.h"

#include <QProcess>

namespace sandpiper::test {

Result<std::string> shellIn(const std::string &folder, const std::string &script)
{
    const std::string apart = "export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_NAME=test "
                              "GIT_COMMITTER_NAME=test EMAIL=test@example.com; umask 022\n";
    QProcess process;
    process.setWorkingDirectory(folder.c_str());
    process.start("sh", {"-e"});
    process.write(QByteArray::fromStdString(apart + script));
    process.closeWriteChannel();
    if (!process.waitForFinished(120'000) || process.exitCode() != 0)
        return fail(ErrorKind::Failed, script, process.readAllStandardError().toStdString());
    return process.readAllStandardOutput().toStdString();
}

std::string summaryOf(const Comparison &comparison)
{
    std::string lines;
    for (const Change &change : comparison.changes) {
        lines += std::string(nameOf(change.status())) + " " + change.file() + (change.modeChanged ? " (mode)" : "");
        for (const Risk risk : change.risks)
            lines += " [" + std::string(nameOf(risk)) + "]";
        lines += "\n";
    }
    return lines;
}

ReviewDesk::ReviewDesk()
{
    if (const std::string missing = desk.addHost("folder"); !missing.empty())
        qFatal("%s", missing.c_str());
    session = desk.create("folder").value();
    root = session->info().workDir;
}

Result<Checkpoint> ReviewDesk::checkpoint() const
{
    return workspaceOf(session).takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, {});
}

Result<Comparison> ReviewDesk::compare(const Version &from, Depth depth) const
{
    return workspaceOf(session).compare(from, {Version::Present}, depth, {});
}

Result<std::string> ReviewDesk::changes(const Version &from, Depth depth) const
{
    return compare(from, depth).map(summaryOf);
}

Result<void> ReviewDesk::cloneProject(const std::string &script) const
{
    SP_TRY(shellIn(desk.scratch(""),
                   "git init -qb main project; cd project; " + script + "\ngit add -A; git commit -qm base"));
    SP_TRY(run("git -c protocol.file.allow=always clone -q --recurse-submodules " + desk.scratch("project") + " ."));
    return {};
}

Result<TakeReport> ReviewDesk::take(TakeRequest request) const
{
    request.into = desk.scratch("project");
    request.branch = request.branch.empty() ? "work" : request.branch;
    return takeWork(SP_TRY(review()), request, {});
}

Result<std::vector<Omission>> ReviewDesk::exportTo(const std::string &name, ExportKind kind)
{
    return exportSession(session, desk.fleet().journal(), {kind}, intoFile(desk.scratch(name), Overwrite::Yes), {});
}

} // namespace sandpiper::test
