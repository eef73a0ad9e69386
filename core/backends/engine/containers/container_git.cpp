#include "core/backends/engine/containers/container_git.h"

#include "core/backends/common/shared_folders.h"
#include "core/backends/engine/commands/engine_commands.h"
#include "core/backends/engine/engine_session.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/sessions/examination.h"
#include "core/transport/tar.h"

#include <algorithm>

namespace sandpiper::engine {
namespace {

Json mountAsRequested(const Mount &mount)
{
    return {{"Type", mount.kind}, {"Source", mount.source}, {"Target", mount.target}, {"ReadOnly", !mount.writable}};
}

Result<std::vector<std::string>> findGitMarkersWith(EngineCommands &commands, const std::string &folder,
                                                    const Call &call)
{
    std::string found;
    TruncatingSink complaint{.limit = kibibyte};
    const CommandOutcome outcome = SP_TRY(commands.run({.argv = findGitMarkersCommand(folder),
                                                        .timeout = 5min,
                                                        .output = collectInto(found, 16 * mebibyte),
                                                        .errorOutput = complaint.sink(),
                                                        .announce = commands.internalAnnouncer()},
                                                       call));
    if (outcome.exitCode != 0)
        return fail(ErrorKind::Failed, "Sandpiper could not look for git repositories in " + printable(folder) + ".",
                    std::string(trimmed(complaint.bytes)),
                    "To share a folder of another computer, the image needs sh and find.");
    return split(found, '\0');
}

Result<PrivateGitRecord> prepareRemoteGit(const std::shared_ptr<Engine> &engine, const std::string &image,
                                          const std::vector<Mount> &shared, const PrivateGit &git, const Call &call)
{
    // The container ends and removes itself, even if Sandpiper is killed meanwhile.
    Json settings = {{"Image", image},
                     {"User", "0"},
                     {"Entrypoint", {"sleep"}},
                     {"Cmd", {"600"}},
                     {"WorkingDir", "/"},
                     {"Healthcheck", {{"Test", {"NONE"}}}},
                     {"Labels", {{"sandpiper.probe", "1"}}},
                     {"HostConfig", {{"AutoRemove", true}, {"NetworkMode", "none"}}}};
    std::set<std::string> sources;
    for (const Mount &mount : shared) {
        if (sources.insert(mount.source).second)
            settings["HostConfig"]["Mounts"].push_back(mountAsRequested({mount.source, mount.source, "bind", true}));
    }
    const SessionInfo surveyor = SP_TRY(runContainer(engine, throwAwayName(), settings, call));
    const std::unique_ptr<Session> session = openContainer(engine, surveyor);
    const auto prepare = [&]() -> Result<PrivateGitRecord> {
        EngineCommands commands(engine, surveyor);
        std::vector<SharedFolder> folders;
        for (const Mount &mount : shared) {
            const std::string source = path::resolve("/", mount.source);
            GitSurvey survey = SP_TRY(
                surveyGit(*session->liveFiles(), source, SP_TRY(findGitMarkersWith(commands, source, call)), call));
            folders.push_back({source, mount.target, std::move(survey)});
        }
        return git.prepare(*session->liveFiles(), folders, true, call);
    };
    Result<PrivateGitRecord> record = prepare();
    ignoreFailure(session->lifecycle()->change(Ability::Purge, Call().within(EngineClient::requestTimeout)));
    return record;
}

} // namespace

Result<void> addPrivateGit(Json &request, const std::shared_ptr<Engine> &engine, const PrivateGit &git,
                           const Call &call)
{
    std::vector<Mount> shared;
    for (const JsonView mount : JsonView(request)["HostConfig"]["Mounts"].items()) {
        if (!mount["ReadOnly"].isTrue())
            shared.push_back({mount["Target"].text(), mount["Source"].text(), "bind", true});
    }
    if (shared.empty() && !git.exists())
        return {};
    const PrivateGitRecord record =
        SP_TRY(engine->client.isOnThisComputer()
                   ? prepareLocalGit(shared, git, call.quietly())
                   : prepareRemoteGit(engine, JsonView(request)["Image"].text(), shared, git, call.quietly()));
    if (record.mounts.empty())
        return {};

    request["Labels"][gitLabel] = "1";
    for (const Mount &mount : record.mounts)
        request["HostConfig"]["Mounts"].push_back(mountAsRequested(mount));
    // Git refuses a repository that another user owns, and the container's user is often another.
    const auto configuresGit = [](const std::string &variable) { return variable.starts_with("GIT_CONFIG_COUNT="); };
    if (std::ranges::none_of(JsonView(request)["Env"].texts(), configuresGit)) {
        for (const char *variable : {"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*"})
            request["Env"].push_back(variable);
    }
    return {};
}

Result<void> fillGitVolumes(Engine &engine, const std::string &containerId, const Call &call)
{
    const PrivateGit git(engine.context.folders.data, containerId);
    const PrivateGitRecord record = SP_TRY(git.load());
    for (const PrivateRepository &repository :
         record.isRemote ? record.repositories : std::vector<PrivateRepository>()) {
        std::string archive;
        TarWriter writer(collectInto(archive, SIZE_MAX), TarWriter::Compression::None);
        const auto pack = [&writer](const std::string &file, FileEntry entry,
                                    const TreeVisitor::Reader &read) -> Result<void> {
            entry.name = file;
            entry.owner.reset();
            SP_TRY(writer.begin(entry));
            if (entry.type != FileType::File)
                return {};
            return read(Files::wholeFile, [&writer](std::string_view bytes) { return writer.write(bytes); });
        };
        SP_TRY(RootedFiles(git.gitFolder(repository), "/").walk("/", {.visit = pack}, call));
        SP_TRY(writer.finish());
        SP_TRY(engine.client.send({.method = "PUT",
                                   .target = "/containers/" + urlEscaped(containerId)
                                             + "/archive?path=" + urlEscaped(repository.gitFolderInside),
                                   .contentType = "application/x-tar",
                                   .bodySource = Content::of(std::move(archive)).source()},
                                  call.quietly()));
    }
    return {};
}

void releasePrivateGit(Engine &engine, const PrivateGit &git, const Call &call)
{
    for (const Mount &mount : git.load().value_or(PrivateGitRecord()).mounts) {
        if (mount.kind == "volume")
            ignoreFailure(engine.client.send({.method = "DELETE", .target = "/volumes/" + urlEscaped(mount.source)},
                                             call.within(EngineClient::requestTimeout)));
    }
    git.removeIfUnused();
}

} // namespace sandpiper::engine
