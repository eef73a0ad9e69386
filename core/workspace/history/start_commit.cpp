#include "core/workspace/history/start_commit.h"

#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// Git's times are whole seconds, and what happened in the second of the creation may be work.
bool precedes(Timestamp gitsTime, std::optional<Timestamp> createdAt)
{
    return createdAt && gitsTime + 1s <= *createdAt;
}

/// Returns where HEAD was when the session was created or, if it was cloned later, before anything was committed.
std::optional<ObjectId> startInLog(const std::string &log, std::optional<Timestamp> createdAt)
{
    static const RE2 entry(R"(\w+ (\w+) .*?> (\d+) [+-]\d+\t?(\w*).*)", RE2::Latin1);
    std::optional<ObjectId> start;
    bool isSettingUp = false;
    for (const std::string &line : split(log, '\n')) {
        std::string id;
        std::int64_t seconds = 0;
        std::string action;
        if (!RE2::FullMatch(line, entry, &id, &seconds, &action))
            continue;
        const bool isEarlier = precedes(fromEpochSeconds(seconds).value_or(now()), createdAt);
        const bool fetches = action == "clone" || action == "checkout" || action == "reset" || action == "pull";
        isSettingUp = !isEarlier && fetches && (isSettingUp || !start);
        if (!isEarlier && !isSettingUp)
            break;
        start = parseObjectId(id);
    }
    return start;
}

/// Follows first parents for as long as `goesOn`, and returns the commit at which that ends.
template <typename Predicate>
Result<GitCommit> followFirstParents(const RepositoryCopy &repository, Predicate goesOn, const Call &call)
{
    GitCommit commit = SP_TRY(repository.resolve("HEAD"));
    while (goesOn(commit) && !commit.parents.empty() && repository.objects().has(commit.parents.front())) {
        SP_TRY(call.check());
        commit = SP_TRY(readGitCommit(repository.objects(), commit.parents.front()));
    }
    return commit;
}

/// The remote's own main branch is used, because the agent may have pushed its work to any other.
Result<std::optional<StartCommit>> startUpstream(const RepositoryCopy &repository, const Call &call)
{
    for (const char *name : {"origin/HEAD", "origin/main", "origin/master"}) {
        const std::optional<ObjectId> tip = resolveRef(repository.refs(), std::string("refs/remotes/") + name);
        if (!tip)
            continue;
        std::set<ObjectId> own;
        for (const GitCommit &commit : SP_TRY(repository.commitsSince({*tip}, repository.head().value(), call)))
            own.insert(commit.id);
        const auto isOwn = [&own](const GitCommit &commit) { return own.contains(commit.id); };
        if (const GitCommit shared = SP_TRY(followFirstParents(repository, isOwn, call)); !isOwn(shared))
            return StartCommit{shared.id, StartCommit::Upstream, name};
    }
    return std::nullopt;
}

} // namespace

Result<std::optional<StartCommit>> inferStartCommit(const RepositoryCopy &repository,
                                                    std::optional<Timestamp> createdAt, const Call &call)
{
    const std::optional<ObjectId> head = repository.head();
    if (!head)
        return std::nullopt;
    // Without the time of creation, a log that goes back to a clone may cover months of the user's own commits.
    const std::optional<ObjectId> logged =
        createdAt ? startInLog(SP_TRY(repository.record("logs/HEAD", call)), createdAt) : std::nullopt;
    if (logged && repository.objects().has(*logged))
        return StartCommit{*logged, StartCommit::History};
    if (std::optional<StartCommit> upstream = SP_TRY(startUpstream(repository, call)))
        return upstream;
    if (!createdAt)
        return StartCommit{*head, StartCommit::Head};
    const auto isLater = [createdAt](const GitCommit &commit) { return !precedes(commit.committedAt, createdAt); };
    const GitCommit oldest = SP_TRY(followFirstParents(repository, isLater, call));
    return StartCommit{oldest.id, isLater(oldest) ? StartCommit::FirstCommit : StartCommit::History};
}

} // namespace sandpiper
