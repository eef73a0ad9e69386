#include "core/gate/session_workspace.h"

#include "core/base/path.h"
#include "core/files/rooted_files.h"

#include <algorithm>

namespace sandpiper {

namespace {

Result<GitLocation> locateGitOf(const std::shared_ptr<SessionHandle> &session)
{
    const SessionInfo &info = session->info();
    const PrivateGit git = session->host().privateGitOf(info.id);
    const PrivateGitRecord record = SP_TRY(git.load());
    const auto own = std::ranges::find(record.repositories, info.workDir, &PrivateRepository::workTreeInside);
    if (own == record.repositories.end())
        return GitLocation{session, path::join(info.workDir, ".git")};
    if (record.isRemote)
        return GitLocation{session, own->gitFolderInside, own->objectsInside()};
    return GitLocation{std::make_shared<RootedFiles>(git.gitFolder(*own), "/git"), "/git", own->objects, true};
}

} // namespace

Workspace workspaceOf(const std::shared_ptr<SessionHandle> &session)
{
    const HostHandle &host = session->host();
    return {session, session->info().workDir, host.checkpointsOf(session->info().id), host.folders().settings,
            std::bind_front(locateGitOf, session)};
}

bool suitsAutoCheckpoints(const SessionHandle &session)
{
    const SessionInfo &info = session.info();
    const bool isWholeMachine = !info.isolated && info.abilities.has(Ability::Terminal);
    return !info.tool.empty() && !isWholeMachine && info.workDir != "/" && session.fileSource();
}

} // namespace sandpiper
