#include "core/review/chosen_work.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/path_rules.h"

#include <algorithm>

namespace sandpiper {
namespace {

const TreeItem *fileOrLink(const TreeItem *item)
{
    return item && (item->type == FileType::File || item->type == FileType::Link) ? item : nullptr;
}

/// Returns the paths below which nothing would be taken unless it was chosen, as with a build folder.
std::set<std::string> optionalAmong(std::set<std::string> paths, const Review &review)
{
    for (const Change &change : review.work.changes) {
        for (std::string place = change.file(); !review.isOptional(change) && !place.empty();
             place = path::above(place))
            paths.erase(place);
    }
    paths.erase("");
    return paths;
}

void choose(const Review &review, const Change &change, const Choice &choice, bool isNamed, ChosenWork &work)
{
    WorkFile chosen{change.file(), fileOrLink(change.before), fileOrLink(change.after), choice.hunksLeftOutOf(change)};
    chosen.isPicked = isNamed || choice.includes(change);
    if (!chosen.leftOutHunks.empty()) {
        const bool isOneHunk = !chosen.before || !chosen.after;
        const Result<std::string> rest = contentsOf(review, chosen, {});
        if (!rest)
            work.omissions.push_back(
                {change.file(), "It has changed since you left out some of it. Choose its hunks again."});
        if (!rest || isOneHunk) {
            work.leftOut.insert(change.file());
            return;
        }
        work.leftOutHunks += chosen.leftOutHunks.size();
    }
    if (change.status() == ChangeStatus::Renamed)
        work.files.push_back({.file = change.before->file, .before = change.before, .isMovedAway = true});
    work.files.push_back(std::move(chosen));
}

} // namespace

Result<ChosenWork> ChosenWork::of(const Review &review, const Choice &choice, const std::set<std::string> &paths)
{
    const std::set<std::string> scope = SP_TRY(completeChoice(review.work, paths));
    const std::set<std::string> optionalPaths = optionalAmong(scope, review);
    ChosenWork work{.lostChoices = choice.countLostAmong(review.work.changes),
                    .isWhole = !choice.leavesOutAny() && isAmong("", scope)};
    for (const std::vector<Change> *changes : {&review.work.changes, &review.work.earlier}) {
        for (const Change &change : *changes) {
            const std::string &file = change.file();
            if (!canBeTaken(change))
                continue;
            const bool isNamed = !optionalPaths.empty() && isAmong(file, optionalPaths);
            const std::set<std::string> names = {file, (change.before ? change.before : change.after)->file};
            const bool isInScope = isAmong(file, scope);
            if (!choice.takes(change, false)) {
                work.leftOut.insert(names.begin(), names.end());
            } else if (isInScope && (isNamed || choice.takes(change, review.isOptional(change)))) {
                choose(review, change, choice, isNamed || scope.contains(file), work);
            } else {
                work.notAsked.insert(names.begin(), names.end());
                if (isInScope)
                    work.optional.push_back(file);
                work.isOfSomePaths |= !isInScope;
            }
        }
    }
    for (const Omission &omission : review.work.after.snapshot->omissions) {
        const bool isUnread = review.work.after.snapshot->isBlindTo(omission.file) && !holdsDependencies(omission.file)
                              && !isInGitFolder(omission.file) && !review.work.after.commit;
        if (isUnread && isAmong(omission.file, scope))
            work.omissions.push_back({omission.file, "It could not be read. " + omission.reason});
    }
    return work;
}

Result<std::string> contentsOf(const Review &review, const WorkFile &chosen, const Call &call)
{
    SessionHandle &session = *review.session;
    if (chosen.after && !chosen.after->isKept() && chosen.leftOutHunks.empty() && session.fileSource())
        return readWholeFile(session, path::join(session.info().workDir, chosen.file), ChosenWork::maxFileSize,
                             call.quietly());
    std::string after = SP_TRY(review.work.after.contentsOf(chosen.after));
    if (chosen.leftOutHunks.empty())
        return after;
    return withoutHunks(SP_TRY(review.work.before.contentsOf(chosen.before)), after, chosen.leftOutHunks);
}

} // namespace sandpiper
