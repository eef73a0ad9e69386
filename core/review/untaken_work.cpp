#include "core/review/untaken_work.h"

#include "core/files/rooted_files.h"
#include "core/review/take.h"

#include <algorithm>

namespace sandpiper {

bool hasOwnGitFolder(const SessionHandle &session)
{
    return session.host().privateGitOf(session.info().id).exists();
}

Result<bool> hasUntakenCommits(SessionHandle &session, const Call &call)
{
    const PrivateGit git = session.host().privateGitOf(session.info().id);
    if (session.fileSource())
        SP_TRY(git.fetch(session, call));
    for (const PrivateRepository &repository : SP_TRY(git.load()).repositories) {
        if (!git.hasOwnObjects(repository))
            continue;
        std::set<ObjectId> known = SP_TRY(ReviewStore(session.host().checkpointsOf(session.info().id)).takes()).tips;
        known.merge(idsIn(SP_TRY(git.startingRefs(repository))));
        RootedFiles files(git.gitFolder(repository), "/git");
        const GitRefs refs = SP_TRY(readAllGitTips(files, "/git", call));
        for (const auto &[name, value] : refs) {
            if (const std::optional<ObjectId> id = resolveRef(refs, name);
                id && canHoldWork(name) && !known.contains(*id))
                return true;
        }
    }
    return false;
}

bool isAllTaken(const Review &review, const TakeLog &log)
{
    const auto isTaken = [&log](const OtherTip &tip) { return log.tips.contains(tip.id); };
    return review.history && !log.branches.empty() && log.digest == review.digest()
           && std::ranges::all_of(review.history->otherTips, isTaken);
}

UnsavedWork unsavedWorkOf(const std::shared_ptr<SessionHandle> &session, const Call &call)
{
    const SessionInfo &info = session->info();
    UnsavedWork unsaved{session->host().journal().hasUnexportedWork(info.key()).value_or(false),
                        hasUntakenCommits(*session, call).value_or(false)};
    // The uncommitted work in a shared folder stays where it is.
    if (unsaved.isUntaken || info.hasSuppliedFiles || defaultFolderFor(*session).empty())
        return unsaved;
    const Result<Review> review = Review::open(session, Depth::Quick, call.quietly().within(10s));
    if (!review)
        return {unsaved.isUnexported, true};
    if (isAllTaken(*review, ReviewStore(review->workspace.checkpoints()).takes().value_or(TakeLog())))
        return {};
    const auto isWork = [&review](const Change &change) { return canBeTaken(change) && !review->isOptional(change); };
    unsaved.isUntaken =
        std::ranges::any_of(review->work.changes, isWork) || (review->history && !review->history->commits.empty());
    return unsaved;
}

} // namespace sandpiper
