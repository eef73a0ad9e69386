#pragma once

#include "core/review/chosen_work.h"

namespace sandpiper {

/// Turns working files into updates of a git tree, as `git add` would, for one of a session's repositories.
class TreeBuilder
{
public:
    /// The files' contents are put in `objects`, which must also have the trees that are built on.
    TreeBuilder(const Review &review, std::string folder, const History &history, ObjectStore &objects,
                const Call &call);

    /// Returns the tree of HEAD with the work that is not committed. The user's own uncommitted edits, which were there
    /// at the start, stay out unless the sandbox changed the same files.
    [[nodiscard]] Result<ObjectId> uncommitted(std::vector<WorkFile> files);

    /// Returns the updates that give the tree of `base` these files. If the work did not start from that commit, each
    /// is merged with the version there, and a conflict is a failure.
    [[nodiscard]] Result<TreeUpdates> updatesOf(std::optional<ObjectId> base, const std::vector<WorkFile> &files);

    /// Returns the files that could not be included, and remarks on others.
    [[nodiscard]] const std::vector<Omission> &omissions() const { return m_omissions; }

private:
    using Entry = std::optional<GitTreeEntry>;

    [[nodiscard]] Result<TreeUpdates> update(GitTrees::Tree tree, const std::vector<WorkFile> &files, bool merges);
    [[nodiscard]] Result<Entry> entryOf(const WorkFile &chosen, const Entry &existing, bool merges);
    [[nodiscard]] Result<Entry> committedAs(const WorkFile &chosen, const Error &whyNotRead);
    [[nodiscard]] Result<bool> wasOnceCommitted(const std::string &file, const ObjectId &contents);
    [[nodiscard]] Result<Conversion> conversionOf(const std::string &file);
    [[nodiscard]] Result<Entry> leafAt(GitTrees::Tree tree, const std::string &file);

    const Review &m_review;
    std::string m_folder;
    const History &m_history;
    ObjectStore &m_objects;
    const Call &m_call;
    GitTrees m_trees;
    std::optional<ObjectId> m_base;
    std::vector<GitAttributes> m_attributes; ///< The present's, then the baseline's.
    std::optional<GitIndex> m_index;
    std::vector<Omission> m_omissions;
};

} // namespace sandpiper
