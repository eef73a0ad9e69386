#include "core/workspace/history/baseline.h"

#include "core/workspace/history/origin.h"
#include "core/workspace/path_rules.h"

#include <algorithm>

namespace sandpiper {
namespace {

bool isWorkingFile(const TreeItem &item)
{
    return item.type != FileType::Folder && !isInGitFolder(item.file);
}

/// Tries the baselines from the best to the worst. One that cannot be had is passed over, unless the call has ended.
class BaselineChoice
{
public:
    BaselineChoice(const Workspace &workspace, const Side *files, const Call &call)
        : m_workspace(workspace)
        , m_files(files)
        , m_call(call)
    {}

    Result<Side> choose()
    {
        const std::vector<Checkpoint> all = SP_TRY(m_workspace.checkpoints().list());
        const std::optional<Side> recorded = SP_TRY(recordedStart(all));
        // A repository that was cloned into an empty workspace is not the agent's work.
        const bool isOnlyCommitted = m_files && m_files->commit;
        if (recorded && !isOnlyCommitted && std::ranges::any_of(recorded->snapshot->items, isWorkingFile))
            return *recorded;
        const std::optional<Side> commit = SP_TRY(startingCommit());
        const bool isCommitSound = commit && !commit->mayHoldWork;
        if (recorded && !isCommitSound)
            return *recorded;

        std::optional<Side> first = SP_TRY(firstSight(all));
        if (first && first->checkpoint != 0 && !isOnlyCommitted
            && precedesWork(*first, isCommitSound ? &*commit : nullptr))
            return *first;
        if (commit && (isCommitSound || !first || first->snapshot->find(".git")))
            return *commit;
        if (first) {
            first->mayHoldWork = !precedesWork(*first, nullptr);
            if (first->mayHoldWork)
                first->caveat +=
                    (first->caveat.empty() ? "" : " ")
                    + std::string("Sandpiper has no record from before that, and the work may have begun earlier.");
            return *first;
        }
        Side nothing = SP_TRY(m_workspace.recall({Version::Nothing}, nullptr, m_call));
        nothing.caveat = "Nothing is known of how this workspace began, so all its files are listed, newest first.";
        nothing.caveat += m_imageProblem;
        return nothing;
    }

private:
    Result<std::optional<Side>> recordedStart(const std::vector<Checkpoint> &all)
    {
        if (const std::string source = SP_TRY(Origin::load(m_workspace.checkpoints())).forkOf; !source.empty()) {
            if (!m_workspace.checkpoints().keptAt(KeptState::Inherited))
                return std::nullopt;
            return SP_TRY(m_workspace.recall(KeptState::Inherited, "the start of " + source));
        }
        if (!all.empty() && all.front().trigger == CheckpointTrigger::Creation) {
            Side creation = SP_TRY(m_workspace.recall({Version::First}, nullptr, m_call));
            creation.title = "the start";
            return creation;
        }
        const Result<Side> image = m_workspace.image(m_call);
        SP_TRY(m_call.check());
        if (!image && !failedWith(image, ErrorKind::Unsupported))
            m_imageProblem = " Its image could not be read. " + image.error().message;
        return image ? std::optional(*image) : std::nullopt;
    }

    Result<std::optional<Side>> startingCommit()
    {
        const auto start = m_workspace.repositories()
                               .startCommit(m_workspace.repositories().mainFolder(), m_call)
                               .value_or(std::nullopt);
        Result<Side> side = Failure(Error());
        if (start)
            side = m_workspace.recall(Version::ofCommit(hexOf(start->id)), m_files, m_call);
        SP_TRY(m_call.check());
        if (!start || !side)
            return std::nullopt;

        const std::string unknown =
            "Sandpiper has no record from before that commit, which may already hold some of the work.";
        const std::array<std::pair<std::string, std::string>, 5> words = {{
            {"the starting commit", ""},
            {"the starting commit",
             "The starting commit is known from the repository's own log, which the agent can rewrite."},
            {start->upstream, "Commits that the upstream branch already has are not shown."},
            {"its first commit", unknown},
            {"the first commit seen", unknown},
        }};
        side->title = words.at(start->source).first + " (" + shortHexOf(start->id) + ")";
        side->caveat = words.at(start->source).second;
        side->mayHoldWork = start->mayHoldWork();
        return *side;
    }

    Result<std::optional<Side>> firstSight(const std::vector<Checkpoint> &all) const
    {
        // The checkpoint of a removal, or of the only review, would hide all that the session showed until then.
        const bool isOnlyTheEnd = m_files && all.size() == 1 && m_files->checkpoint == all.front().number;
        if (!all.empty() && !isOnlyTheEnd && all.front().trigger != CheckpointTrigger::Review)
            return SP_TRY(m_workspace.recall({Version::First}, nullptr, m_call));
        const std::optional<Timestamp> listedAt = m_workspace.checkpoints().keptAt(KeptState::FirstListing);
        if (!listedAt)
            return std::nullopt;
        Side listing = SP_TRY(m_workspace.recall(KeptState::FirstListing, "first listed"));
        listing.at = listedAt;
        listing.caveat = "Only names, sizes and times were kept then, so a changed file is shown whole.";
        return listing;
    }

    /// A deletion leaves no time behind, so only a commit can show one.
    [[nodiscard]] bool precedesWork(const Side &first, const Side *commit) const
    {
        const std::optional<Timestamp> createdAt = m_workspace.createdAt();
        const auto isNew = [&](const TreeItem &item) {
            return item.type == FileType::File && item.role == TreeItem::Itself && wasWrittenSince(item, *createdAt);
        };
        const auto isMissing = [&first](const TreeItem &item) { return !first.snapshot->find(item.file); };
        return createdAt && std::ranges::none_of(first.snapshot->items, isNew)
               && (!commit || std::ranges::none_of(commit->snapshot->items, isMissing));
    }

    const Workspace &m_workspace;
    const Side *m_files;
    const Call &m_call;
    std::string m_imageProblem;
};

} // namespace

Result<Side> chooseBaseline(const Workspace &workspace, const Side *files, const Call &call)
{
    return BaselineChoice(workspace, files, call).choose();
}

} // namespace sandpiper
