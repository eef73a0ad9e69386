#include "core/gate/session_workspace.h"

#include "core/base/log.h"
#include "core/base/path.h"
#include "core/files/rooted_files.h"
#include "core/workspace/history/origin.h"

#include <algorithm>

namespace sandpiper {

namespace {

Result<GitLocation> locatePrivateGit(const std::shared_ptr<SessionHandle> &session, const PrivateRepository &own,
                                     const Call &call)
{
    const PrivateGit git = session->host().privateGitOf(session->info().id);
    const bool isRemote = SP_TRY(git.load()).isRemote;
    GitLocation location{.files = std::make_shared<RootedFiles>(git.gitFolder(own), "/git"),
                         .gitFolder = "/git",
                         .commonFolder = "/git",
                         .borrowedObjects = isRemote ? own.objectsInside() : own.objects,
                         .isBorrowedHere = !isRemote,
                         .maxBytes = PrivateGit::maxOwnBytes};
    location.startingRefs = SP_TRY(git.startingRefs(own));
    if (isRemote && session->fileSource()) {
        SP_TRY(git.fetch(*session, call));
        location.borrowedFrom = session;
    }
    return location;
}

Result<GitLocation> locateGitOf(const std::shared_ptr<SessionHandle> &session, const std::string &folder,
                                const Call &call)
{
    const std::map<std::string, PrivateRepository> own = SP_TRY(privateRepositoriesOf(*session));
    if (own.contains(folder))
        return locatePrivateGit(session, own.at(folder), call);
    if (session->isRecord())
        return GitLocation();
    // Outside a sandbox, an agent could point at any other repository of the account.
    const SessionInfo &info = session->info();
    return GitLocation::find(session, path::resolve(info.workDir, folder), info.isolated ? "/" : info.workDir, call);
}

} // namespace

Workspace workspaceOf(const std::shared_ptr<SessionHandle> &session)
{
    const HostHandle &host = session->host();
    const SessionInfo &info = session->info();
    const WorkspaceSources sources{std::bind_front(locateGitOf, session),
                                   std::bind_front(&SessionHandle::readImage, session), info.createdAt,
                                   session->isRecord()};
    return {session, info.workDir, host.checkpointsOf(info.id), host.folders().settings, sources};
}

Result<std::map<std::string, PrivateRepository>> privateRepositoriesOf(const SessionHandle &session)
{
    const SessionInfo &info = session.info();
    const PrivateGitRecord record = SP_TRY(session.host().privateGitOf(info.id).load());
    std::map<std::string, PrivateRepository> found;
    if (record.repositories.empty())
        return found;
    std::string top =
        session.isRecord() ? SP_TRY(Origin::load(session.host().checkpointsOf(info.id))).workDir : info.workDir;
    if (top.empty())
        top = record.repositories.front().workTreeInside;
    // A repository that is mounted elsewhere in the sandbox goes by its whole path, which no file of the workspace has.
    for (const PrivateRepository &repository : record.repositories) {
        const std::string &place = repository.workTreeInside;
        found[path::isWithin(place, top) ? path::relative(place, top) : place] = repository;
    }
    return found;
}

std::string projectOf(const SessionHandle &session)
{
    const HostHandle &host = session.host();
    const SessionInfo &info = session.info();
    for (const std::string &folder :
         {host.workOf(info.id).load().value_or(Work()).project, host.isThisComputer() ? info.suppliedFolder : "",
          Origin::load(host.checkpointsOf(info.id)).value_or(Origin()).project}) {
        if (!folder.empty())
            return folder;
    }
    return {};
}

Result<void> noteOrigin(const std::shared_ptr<SessionHandle> &session, const Call &call)
{
    const SessionInfo &info = session->info();
    const PrivateGit git = session->host().privateGitOf(info.id);
    const std::map<std::string, PrivateRepository> own = SP_TRY(privateRepositoriesOf(*session));
    const GitRefs starting = own.contains("") ? SP_TRY(git.startingRefs(own.at(""))) : GitRefs();
    const bool isHere = own.contains("") && !SP_TRY(git.load()).isRemote;
    const auto note = [&, project = isHere ? own.at("").workTree : projectOf(*session)](Origin &origin) {
        origin.project = project;
        origin.workDir = info.workDir;
        origin.createdAt = info.createdAt;
        if (!starting.empty())
            origin.startCommit = resolveRef(starting, "HEAD");
    };
    return Origin::edit(session->host().checkpointsOf(info.id), note, call);
}

void keepLastState(const std::shared_ptr<SessionHandle> &session, const Call &call)
{
    const Workspace workspace = workspaceOf(session);
    const Checkpoints &checkpoints = workspace.checkpoints();
    const bool keepsCopies =
        !checkpoints.list().value_or(std::vector<Checkpoint>()).empty() || checkpoints.keptAt(KeptState::Image);
    const auto keep = [&]() -> Result<void> {
        SP_TRY(noteOrigin(session, call));
        SP_TRY(workspace.takeCheckpoint(CheckpointTrigger::BeforeRemoval, {}, Depth::Quick, call));
        // A git folder that Sandpiper made is kept anyway. Of any other, this copies the objects.
        const std::string folder = workspace.repositories().mainFolder();
        if (SP_TRY(privateRepositoriesOf(*session)).contains(folder))
            return {};
        const std::optional<StartCommit> start =
            workspace.repositories().startCommit(folder, call).value_or(std::nullopt);
        if (!start || start->mayHoldWork())
            return {};
        return Origin::edit(checkpoints, [&start](Origin &origin) { origin.startCommit = start->id; }, call);
    };
    if (const Result<void> kept = keepsCopies && session->fileSource() ? keep() : Result<void>(); !kept)
        log::warning("The last state of " + session->info().address() + " was not kept: " + kept.error().text());
}

bool suitsAutoCheckpoints(const SessionHandle &session)
{
    const SessionInfo &info = session.info();
    const bool isWholeMachine = !info.isolated && info.abilities.has(Ability::Terminal);
    return !info.tool.empty() && !isWholeMachine && info.workDir != "/" && session.fileSource();
}

} // namespace sandpiper
