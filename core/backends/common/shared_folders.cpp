#include "core/backends/common/shared_folders.h"

namespace sandpiper {

Result<PrivateGitRecord> prepareLocalGit(const std::vector<Mount> &shared, const PrivateGit &git, const Call &call)
{
    RootedFiles disk("/", "/");
    std::vector<SharedFolder> folders;
    for (const Mount &mount : shared) {
        GitSurvey survey = SP_TRY(surveyGit(disk, mount.source, SP_TRY(findGitMarkers(mount.source, call)), call));
        folders.push_back({mount.source, mount.target, std::move(survey)});
    }
    return git.prepare(disk, folders, false, call);
}

} // namespace sandpiper
