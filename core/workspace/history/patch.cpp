#include "core/workspace/history/patch.h"

#include "core/base/path.h"
#include "core/base/secrets/credential_files.h"
#include "core/base/text.h"
#include "core/git/git_attributes.h"
#include "core/git/git_objects.h"
#include "core/workspace/history/text_diff.h"
#include "core/workspace/path_rules.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

bool gitRefuses(const TreeItem &item)
{
    return gitForbids(item.file, item.type == FileType::Link);
}

/// Puts the path in C-style quotes if it has anything but plain ASCII in it.
std::string quotedForPatch(const std::string &file)
{
    std::string escaped;
    for (const unsigned char c : file)
        escaped += c < ' ' || c >= 0x7f || c == '"' || c == '\\' ? fmt::format("\\{:03o}", c) : std::string(1, c);
    return escaped == file && !contains(file, " ") ? file : '"' + escaped + '"';
}

/// A file whose mode is unknown is taken to have kept that of its other side.
std::string_view gitModeOf(const TreeItem &item, const TreeItem *otherSide)
{
    if (item.type == FileType::Link)
        return "120000";
    const unsigned permissions = item.permissions.value_or(otherSide ? otherSide->permissions.value_or(0) : 0);
    return (permissions & 0100) != 0 ? "100755" : "100644";
}

class PatchWriter
{
public:
    PatchWriter(const Comparison &comparison, PatchPurpose purpose)
        : m_comparison(comparison)
        , m_purpose(purpose)
    {}

    Result<std::vector<Omission>> write(const ByteSink &sink, const Call &call)
    {
        for (const Change &change : m_comparison.changes) {
            SP_TRY(call.check());
            SP_TRY(plan(change));
        }
        SP_TRY(sink(preamble()));
        std::ranges::stable_sort(m_sections, {}, &Change::file);
        bool isEmpty = true;
        for (const Change &section : m_sections) {
            SP_TRY(call.check());
            const std::string text = SP_TRY(textOf(section));
            isEmpty &= text.empty();
            SP_TRY(sink(text));
        }
        for (const Omission &omission : m_comparison.notCompared) {
            if (std::ranges::count(m_leftOut, omission.file, &Omission::file) == 0)
                m_leftOut.push_back(
                    {omission.file, "It was not compared. " + omission.reason, kindOfUncompared(omission)});
        }
        if (!m_comparison.earlier.empty())
            m_leftOut.push_back({"",
                                 fmt::format("The patch does not have {} that may be work from before {}.",
                                             counted(m_comparison.earlier.size(), "file"), m_comparison.before.title),
                                 Omission::Withheld});
        if (isEmpty && !m_comparison.changes.empty())
            m_leftOut.insert(m_leftOut.begin(),
                             {"", "The patch contains no changes, so git apply will refuse it.", Omission::Remark});
        return m_leftOut;
    }

private:
    Result<std::optional<Omission>> whyNotCarried(const Change &change) const
    {
        const std::string &file = change.file();
        if (change.item().role == TreeItem::Listing)
            return Omission{file, "It holds installed packages or a cache.", Omission::Remark};
        if (change.item().role == TreeItem::GitRef)
            return Omission{file, "A patch cannot contain commits or branches.", Omission::Withheld};
        if ((change.before && gitRefuses(*change.before)) || (change.after && gitRefuses(*change.after)))
            return Omission{file, "Git does not let a patch touch this path.", Omission::Remark};
        if (!change.isKept() && change.item().type == FileType::Other)
            return Omission{file, "It is a pipe, socket or device.", Omission::Remark};
        if (!change.isKept()) {
            const Result<std::string> before = m_comparison.before.contentsOf(change.before);
            const Result<std::string> after = m_comparison.after.contentsOf(change.after);
            const bool isBeyondCheckpoints = change.item().size > Snapshot::maxFileSize;
            return Omission{
                file, (after ? before : after).error().message
                          + (isBeyondCheckpoints ? " Download it separately, or export the whole workspace." : "")};
        }
        if (m_purpose == PatchPurpose::Apply)
            return std::nullopt;
        if (isCredentialFile(file) || (change.before && isCredentialFile(change.before->file)))
            return Omission{file, "It is a credential file, so its contents are left out.", Omission::Withheld};
        if (looksBinary(SP_TRY(m_comparison.before.contentsOf(change.before)))
            || looksBinary(SP_TRY(m_comparison.after.contentsOf(change.after))))
            return Omission{file, "It is binary, so secrets in it could not be masked.", Omission::Withheld};
        return std::nullopt;
    }

    /// A file with no copy still goes by its size and time, but a folder that could not be read may hide any work.
    [[nodiscard]] Omission::Kind kindOfUncompared(const Omission &omission) const
    {
        const Snapshot &after = *m_comparison.after.snapshot;
        const bool isUnread = after.isBlindTo(omission.file) && !after.isFromGit && !holdsDependencies(omission.file);
        return isUnread ? Omission::Loss : Omission::Remark;
    }

    /// Returns whether a file or link that stays in the old tree is where one of this path's folders would go, or the
    /// reverse.
    bool isObstructed(const std::string &file) const
    {
        const auto stays = [](const TreeItem &item) {
            return item.type != FileType::Folder && (!item.isKept() || gitRefuses(item));
        };
        const Snapshot &old = *m_comparison.before.snapshot;
        for (std::string folder = path::above(file); !folder.empty(); folder = path::above(folder)) {
            if (const TreeItem *item = old.find(folder); item && stays(*item))
                return true;
        }
        auto inside = std::ranges::lower_bound(old.items, file + '/', {}, &TreeItem::file);
        for (; inside != old.items.end() && path::isWithin(inside->file, file); ++inside) {
            // Git takes away a folder that it has emptied, but not one that holds an empty one.
            if (stays(*inside) || (inside->type == FileType::Folder && !old.hasItemsIn(inside->file)))
                return true;
        }
        return false;
    }

    Result<void> plan(Change change)
    {
        const std::string file = change.file();
        if (const std::optional<Omission> omission = SP_TRY(whyNotCarried(change))) {
            m_leftOut.push_back(*omission);
            return {};
        }
        if (change.after && change.after->type == FileType::Folder) {
            m_leftOut.push_back({file, "A patch cannot contain empty folders or folder modes.", Omission::Remark});
            change.after = nullptr;
        } else if (change.after && isObstructed(file)) {
            m_leftOut.push_back({file, "Something that a patch cannot remove is in its way."});
            change.after = nullptr;
        }
        if (change.before && change.before->type == FileType::Folder) {
            if (change.status() == ChangeStatus::Deleted && (m_leftOut.empty() || m_leftOut.back().file != file))
                m_leftOut.push_back({file, "A patch cannot remove an empty folder.", Omission::Remark});
            change.before = nullptr;
        }

        if (change.before && change.after && change.before->type != change.after->type) {
            m_sections.push_back({{change.before, nullptr}});
            change.before = nullptr;
        }
        if (change.before && change.after && change.modeChanged && !differInMode(*change.before, *change.after, true))
            m_leftOut.push_back({file, "A patch records only the executable bit of its new mode.", Omission::Remark});
        if (change.before || change.after)
            m_sections.push_back(std::move(change));
        return {};
    }

    std::string preamble() const
    {
        std::string text;
        const auto list = [&text](const char *heading, const std::vector<Omission> &omissions) {
            text += omissions.empty() ? "" : heading;
            for (const Omission &omission : omissions)
                text += fmt::format("#   {}: {}\n", printable(omission.file), printable(omission.reason));
        };
        list("# Changed, but not in this patch:\n", m_leftOut);
        list("# Not compared:\n", m_comparison.notCompared);
        return text;
    }

    /// Returns the change's part of the patch, which is empty if git would see no change.
    Result<std::string> textOf(const Change &change) const
    {
        const TreeItem *was = change.before;
        const TreeItem *is = change.after;
        const std::string &oldFile = (was ? was : is)->file;
        const std::string oldName = quotedForPatch("a/" + oldFile);
        const std::string newName = quotedForPatch("b/" + change.file());
        const std::string_view oldMode = was ? gitModeOf(*was, is) : "";
        const std::string_view newMode = is ? gitModeOf(*is, was) : "";

        std::string text;
        if (!was || !is)
            text += fmt::format("{} file mode {}{}\n", is ? "new" : "deleted", oldMode, newMode);
        else if (oldMode != newMode)
            text += fmt::format("old mode {}\nnew mode {}\n", oldMode, newMode);
        if (oldFile != change.file())
            text += fmt::format("similarity index {}%\nrename from {}\nrename to {}\n", change.similarity,
                                quotedForPatch(oldFile), quotedForPatch(change.file()));

        const std::string before = SP_TRY(m_comparison.before.contentsOf(was));
        const std::string after = SP_TRY(m_comparison.after.contentsOf(is));
        if (before != after || !was || !is)
            text += fmt::format("index {}..{}{}\n", hexOf(was ? idOfContents(before) : ObjectId()),
                                hexOf(is ? idOfContents(after) : ObjectId()),
                                oldMode == newMode ? " " + std::string(oldMode) : "");
        if (before != after && !looksBinary(before) && !looksBinary(after))
            text += fmt::format("--- {}\n+++ {}\n", was ? oldName : "/dev/null", is ? newName : "/dev/null");
        if (before != after)
            text += SP_TRY(patchBody(before, after));
        return text.empty() ? text : fmt::format("diff --git {} {}\n{}", oldName, newName, text);
    }

    const Comparison &m_comparison;
    PatchPurpose m_purpose;
    std::vector<Change> m_sections;
    std::vector<Omission> m_leftOut;
};

} // namespace

Result<std::vector<Omission>> writePatch(const Comparison &comparison, const ByteSink &sink, const Call &call,
                                         PatchPurpose purpose)
{
    return PatchWriter(comparison, purpose).write(sink, call);
}

} // namespace sandpiper
