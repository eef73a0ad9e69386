#include "core/workspace/history/repositories.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/history/commit_state.h"
#include "core/workspace/history/origin.h"

#include <algorithm>

namespace sandpiper {

Repositories::Repositories(Checkpoints checkpoints, WorkspaceSources sources)
    : m_checkpoints(std::move(checkpoints))
    , m_sources(std::move(sources))
{}

std::optional<Timestamp> Repositories::createdAt() const
{
    return m_sources.isGone ? Origin::load(m_checkpoints).value_or(Origin()).createdAt : m_sources.createdAt;
}

void Repositories::noteFiles(const Snapshot &snapshot)
{
    std::vector<std::string> folders;
    for (const TreeItem &item : snapshot.items) {
        if (item.file.ends_with("/.git") && std::ranges::count(item.file, '/') == 1)
            folders.push_back(path::above(item.file));
    }
    const std::scoped_lock lock(m_mutex);
    m_mainFolder = folders.size() == 1 && !snapshot.find(".git") ? folders.front() : "";
}

std::string Repositories::mainFolder() const
{
    const std::scoped_lock lock(m_mutex);
    return m_mainFolder;
}

Result<std::shared_ptr<RepositoryCopy>> Repositories::at(const std::string &folder, const Call &call)
{
    const std::scoped_lock lock(m_mutex);
    if (!m_found.contains(folder)) {
        Result<std::shared_ptr<RepositoryCopy>> fetched = fetch(folder, call.quietly());
        SP_TRY(call.check());
        m_found.emplace(folder, std::move(fetched));
    }
    return m_found.at(folder);
}

Result<std::shared_ptr<RepositoryCopy>> Repositories::fetch(const std::string &folder, const Call &call) const
{
    const Failure none = fail(ErrorKind::NotFound, "There is no git history to read.");
    if (!m_sources.locateGit)
        return none;
    GitLocation location = SP_TRY(m_sources.locateGit(folder, call));
    const std::string copy = m_checkpoints.file(folder.empty() ? "git-copy" : "git-copy-" + fingerprint(folder));
    m_checkpoints.noteUse();
    if (location.files)
        return RepositoryCopy::fetch(std::move(location), copy, call);

    // Of a session that is gone, the last checkpoint has the refs, and the last look may have copied their objects.
    const std::vector<Checkpoint> all = SP_TRY(m_checkpoints.list());
    if (all.empty())
        return none;
    const Snapshot last = SP_TRY(m_checkpoints.load(all.back().number, {{path::below(folder, ".git")}}));
    auto repository = std::make_shared<RepositoryCopy>(std::move(location), refsIn(last, folder), copy);
    return repository->resolve("HEAD").map([&repository](const GitCommit &) { return repository; });
}

Result<std::optional<StartCommit>> Repositories::startCommit(const std::string &folder, const Call &call)
{
    const std::shared_ptr<RepositoryCopy> repository = SP_TRY(at(folder, call));
    if (const std::optional<GitRefs> &refs = repository->startingRefs()) {
        const std::optional<ObjectId> id = resolveRef(*refs, "HEAD");
        return id ? std::optional(StartCommit{*id}) : std::nullopt;
    }
    const Origin origin = SP_TRY(Origin::load(m_checkpoints));
    const bool isMain = folder == mainFolder();
    const auto headIn = [&folder](const Result<Snapshot> &snapshot) {
        return snapshot ? resolveRef(refsIn(*snapshot, folder), "HEAD") : std::nullopt;
    };
    const TreeScope dotGit{{path::below(folder, ".git")}};
    const std::vector<Checkpoint> all = SP_TRY(m_checkpoints.list());
    const bool hasCreation =
        !all.empty() && all.front().trigger == CheckpointTrigger::Creation && origin.forkOf.empty();
    for (const std::optional<ObjectId> &id :
         {isMain ? origin.startCommit : std::nullopt,
          hasCreation ? headIn(m_checkpoints.load(all.front().number, dotGit)) : std::nullopt,
          headIn(m_checkpoints.load(KeptState::Image, dotGit))}) {
        if (id && repository->objects().has(*id))
            return StartCommit{*id};
    }

    std::optional<StartCommit> start = SP_TRY(inferStartCommit(*repository, createdAt(), call));
    if (!start || start->source != StartCommit::Head || !isMain)
        return start;
    // HEAD moves with each commit, which would take that commit's work out of the review.
    const std::optional<ObjectId> seen =
        all.empty() ? std::nullopt : headIn(m_checkpoints.load(all.front().number, dotGit));
    for (const std::optional<ObjectId> &id : {seen, origin.firstHead}) {
        if (id && repository->objects().has(*id))
            start->id = *id;
    }
    SP_TRY(Origin::edit(m_checkpoints, [&start](Origin &noted) { noted.firstHead = start->id; }, call));
    return start;
}

} // namespace sandpiper
