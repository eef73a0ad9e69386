#include "core/recorder/change_counter.h"

#include "core/gate/host_handle.h"
#include "core/gate/session_workspace.h"
#include "core/git/git_attributes.h"
#include "core/workspace/history/text_diff.h"
#include "core/workspace/path_rules.h"

#include <ranges>

namespace sandpiper {
namespace {

/// The lines of more files than this would take too long to count after every command.
constexpr std::int64_t maxFilesWithLines = 300;

bool isChangedFile(const Difference &difference)
{
    const TreeItem &item = *(difference.after ? difference.after : difference.before);
    return item.type != FileType::Folder && item.role == TreeItem::Itself && !isInGitFolder(item.file);
}

Result<LineCounts> linesOfChange(const Comparison &comparison, const Change &change)
{
    const std::string before = SP_TRY(comparison.before.contentsOf(change.before));
    const std::string after = SP_TRY(comparison.after.contentsOf(change.after));
    return looksBinary(before) || looksBinary(after) ? LineCounts() : countLines(SP_TRY(hunksBetween(before, after)));
}

Result<ChangeCount> countListedChanges(const Checkpoints &checkpoints)
{
    const Snapshot first = SP_TRY(checkpoints.load(KeptState::FirstListing));
    const Snapshot latest = SP_TRY(checkpoints.load(KeptState::Listing));
    return ChangeCount{.files = std::ranges::count_if(differencesBetween(first, latest), isChangedFile),
                       .at = checkpoints.keptAt(KeptState::Listing).value_or(now())};
}

} // namespace

Result<ChangeCount> countChanges(const std::shared_ptr<SessionHandle> &session, const Call &call)
{
    const Workspace workspace = workspaceOf(session);
    const std::vector<Checkpoint> all = SP_TRY(workspace.checkpoints().list());
    const std::optional<Timestamp> listedAt = workspace.checkpoints().keptAt(KeptState::Listing);
    if (all.empty() || listedAt > all.back().at)
        return countListedChanges(workspace.checkpoints());

    const Comparison comparison =
        SP_TRY(workspace.compare({Version::First}, {Version::Numbered, all.back().number}, Depth::Quick, call));
    const auto isOfWork = [](const Checkpoint &checkpoint) {
        return checkpoint.trigger == CheckpointTrigger::Automatic;
    };
    const auto lastWork = std::ranges::find_if(all.rbegin(), all.rend(), isOfWork);
    ChangeCount count{.files = std::ranges::count_if(comparison.changes, isChangedFile),
                      .at = lastWork == all.rend() ? all.back().at : lastWork->at};
    if (count.files > maxFilesWithLines)
        return count;

    LineCounts lines;
    for (const Change &change : comparison.changes | std::views::filter(isChangedFile)) {
        const LineCounts own = linesOfChange(comparison, change).value_or(LineCounts());
        lines = {lines.added + own.added, lines.deleted + own.deleted};
    }
    count.addedLines = lines.added;
    count.deletedLines = lines.deleted;
    return count;
}

} // namespace sandpiper
