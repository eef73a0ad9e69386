#include "core/review/apply.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/review/take.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// A file's contents or a link's target.
struct WorkingFile
{
    FileType type = FileType::File;
    std::string bytes;

    bool operator==(const WorkingFile &) const = default;
};

class WorkApplier
{
public:
    WorkApplier(const Review &review, const std::string &folder, const Call &call)
        : m_review(review)
        , m_folder(review.folder)
        , m_files(folder, "/", RootedFiles::Links::Refuse)
        , m_call(call)
    {}

    Result<std::vector<AppliedFile>> run(const ChosenWork &chosen, bool isDryRun)
    {
        for (const Omission &omission : chosen.omissions)
            m_applied.push_back({omission.file, AppliedFile::LeftAlone, omission.reason});
        // Deletions come first, because one may make way for a folder.
        for (const bool deletes : {true, false}) {
            for (const WorkFile &file : chosen.files) {
                const Result<void> planned = !file.isMovedAway && deletes == !file.after ? plan(file) : Result<void>();
                SP_TRY(m_call.check());
                if (!planned)
                    m_applied.push_back({file.file, AppliedFile::LeftAlone, planned.error().message});
            }
        }
        if (!isDryRun)
            SP_TRY(write());
        std::ranges::stable_sort(m_applied, {},
                                 [](const AppliedFile &one) { return std::pair(!one.needsAttention(), one.file); });
        return m_applied;
    }

private:
    /// Returns the file of the user's that is where one of a path's folders would be, or an empty string.
    std::string fileAbove(const std::string &name) const
    {
        for (std::string folder = path::above(name); !folder.empty(); folder = path::above(folder)) {
            if (!m_removed.contains(folder) && m_files.describe("/" + folder).map(&FileEntry::type) == FileType::File)
                return folder;
        }
        return {};
    }

    Result<std::optional<WorkingFile>> yoursAt(const std::string &name)
    {
        if ((!m_removed.empty() && isAmong(name, m_removed)) || !fileAbove(name).empty())
            return std::nullopt;
        const Result<FileEntry> entry = m_files.describe("/" + name);
        if (failedWith(entry, ErrorKind::NotFound))
            return std::nullopt;
        if (SP_TRY(entry).type != FileType::File)
            return WorkingFile{entry->type, entry->target};
        std::string contents = SP_TRY(readWholeFile(m_files, "/" + name, ChosenWork::maxFileSize, m_call.quietly()));
        return WorkingFile{FileType::File, std::move(contents)};
    }

    Result<void> plan(const WorkFile &chosen)
    {
        const std::optional<std::string> name = pathWithin(chosen.file, m_folder);
        const std::string oldName = chosen.before ? pathWithin(chosen.before->file, m_folder).value_or("") : "";
        if (!name || gitForbids(*name, chosen.after && chosen.after->type == FileType::Link))
            return fail(ErrorKind::Denied, name ? "Git forbids that name." : "It is not in the repository.");
        std::optional<WorkingFile> base;
        if (chosen.before && chosen.before->isKept()) {
            std::string before = SP_TRY(m_review.work.before.contentsOf(chosen.before));
            base = WorkingFile{chosen.before->type, std::move(before)};
        }
        std::optional<WorkingFile> yours = SP_TRY(yoursAt(*name));
        if (!chosen.after) {
            if (yours && yours != base)
                return fail(ErrorKind::Conflict, "The sandbox deleted it, but you have changed it.");
            if (yours) {
                m_applied.push_back({chosen.file, AppliedFile::Deleted});
                m_removed.insert(*name);
            }
            return {};
        }

        std::string after = SP_TRY(contentsOf(m_review, chosen, m_call));
        const WorkingFile theirs{chosen.after->type, std::move(after)};
        // A file may have moved into a folder of its own name, or out of one and into its place.
        const bool isMoved = !oldName.empty() && oldName != *name && (!yours || yours->type == FileType::Folder);
        const bool needsItsPlace = isMoved && (path::isWithin(*name, oldName) || path::isWithin(oldName, *name));
        if (const std::string obstacle = fileAbove(*name); !obstacle.empty() && !(isMoved && obstacle == oldName))
            return fail(ErrorKind::Conflict, "Your file " + printable(obstacle) + " is where its folder would be.");
        if (isMoved)
            yours = SP_TRY(yoursAt(oldName));
        if (!yours && base && !isMoved)
            return fail(ErrorKind::Conflict, "The sandbox changed it, but you have deleted it.");
        SP_TRY(merge(chosen, *name, base, yours, theirs, isMoved ? oldName : *name));
        if (needsItsPlace)
            m_removed.insert({oldName, std::min(oldName, *name)});
        else if (isMoved && yours)
            m_movedFrom[*name] = oldName;
        return {};
    }

    Result<void> merge(const WorkFile &chosen, const std::string &name, const std::optional<WorkingFile> &base,
                       const std::optional<WorkingFile> &yours, WorkingFile wanted, const std::string &yourName)
    {
        const bool isMoved = yourName != name;
        AppliedFile applied{chosen.file};
        const bool takesPlaceOfFolder = yours && yours->type == FileType::Folder;
        if (yours && yours != base && yours != wanted && !takesPlaceOfFolder) {
            if (yours->type != FileType::File || wanted.type != FileType::File)
                return fail(ErrorKind::Conflict, "You have something else at that path.");
            if (contains("\n" + yours->bytes, "\n<<<<<<< yours"))
                return fail(ErrorKind::Conflict, "It still has the conflict markers of an earlier merge.");
            MergedText merged = SP_TRY(mergeTexts(base ? base->bytes : "", yours->bytes, wanted.bytes));
            applied.outcome = merged.hasConflicts ? AppliedFile::Conflict : AppliedFile::Merged;
            wanted.bytes = std::move(merged.text);
        }
        const bool changesMode = chosen.before && differInMode(*chosen.before, *chosen.after, true);
        const bool isFileOfYours = yours && yours->type == FileType::File;
        const unsigned yourMode =
            isFileOfYours ? SP_TRY(m_files.describe("/" + yourName)).permissions.value_or(0644) & 0777 : 0644;
        // Whoever may read a file may run it.
        const unsigned mode = isFileOfYours && !changesMode
                                  ? yourMode
                                  : (yourMode & 0666) | (chosen.after->isExecutable() ? (yourMode & 0444) >> 2 : 0);
        if (yours == wanted && !isMoved && (mode == yourMode || !isFileOfYours))
            return {};

        // An empty folder can be removed, and a link replaces nothing by itself.
        if (yours && !isMoved && (yours->type != FileType::File || wanted.type != FileType::File))
            m_removed.insert(name);
        for (std::string folder = path::above(name); !folder.empty(); folder = path::above(folder))
            m_items.try_emplace(folder, FileBatch::Item{folder, FileType::Folder});
        const bool setsMode = wanted.type == FileType::File && (mode != yourMode || (isMoved && isFileOfYours));
        m_items[name] = {name, wanted.type, wanted.type == FileType::Link ? wanted.bytes : "",
                         setsMode ? std::optional(mode) : std::nullopt};
        m_contents[name] = std::move(wanted.bytes);
        m_applied.push_back(applied);
        return {};
    }

    Result<void> write()
    {
        FileBatch batch{.removals = {m_removed.rbegin(), m_removed.rend()},
                        .replacesFiles = true,
                        .open = [this](const FileBatch::Item &item) { return Content::of(m_contents.at(item.file)); }};
        for (const auto &[name, item] : m_items)
            batch.items.push_back(item);
        const BatchFailures failures = SP_TRY(m_files.apply("/", std::move(batch), m_call.quietly()));
        for (AppliedFile &applied : m_applied) {
            if (const auto failure = failures.find(pathWithin(applied.file, m_folder).value_or(""));
                failure != failures.end())
                applied = {applied.file, AppliedFile::LeftAlone, failure->second.message};
        }
        // A renamed file keeps its old name until the new one is safely there.
        FileBatch moved;
        for (const auto &[name, oldName] : m_movedFrom) {
            if (!failures.contains(name))
                moved.removals.push_back(oldName);
        }
        for (const auto &[name, why] : SP_TRY(m_files.apply("/", std::move(moved), m_call.quietly())))
            m_applied.push_back({path::below(m_folder, name), AppliedFile::LeftAlone, why.message});
        return {};
    }

    const Review &m_review;
    std::string m_folder;
    RootedFiles m_files;
    const Call &m_call;
    std::set<std::string> m_removed;
    std::map<std::string, std::string> m_movedFrom;
    std::map<std::string, FileBatch::Item> m_items;
    std::map<std::string, std::string> m_contents;
    std::vector<AppliedFile> m_applied;
};

} // namespace

Result<ApplyReport> applyWork(const Review &review, const ApplyRequest &request, const Call &call)
{
    const SessionHandle &session = *review.session;
    const std::string named = request.into.empty() ? defaultFolderFor(session) : request.into;
    if (named.empty())
        return fail(ErrorKind::Invalid, "Sandpiper does not know which folder of yours this work is for.", {},
                    "Name it (--into).");
    ApplyReport report{SP_TRY(realPath(named))};
    SP_TRY(openFolder(report.folder));
    if (session.host().isThisComputer() && report.folder == session.info().suppliedFolder)
        return fail(ErrorKind::Invalid,
                    "The sandbox works in " + printable(report.folder) + " itself, so its work is already there.");

    const ChosenWork chosen = SP_TRY(ChosenWork::of(review, request.choice, request.paths));
    report.files = SP_TRY(WorkApplier(review, report.folder, call).run(chosen, request.isDryRun));
    if (!request.isDryRun && !report.files.empty())
        session.host().record(activityOf(
            session.info(), ActivityKind::Action, Actor::Operator,
            fmt::format("Apply its changes to {} in {}", counted(report.files.size(), "file"), report.folder)));
    return report;
}

} // namespace sandpiper
