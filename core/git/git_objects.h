#pragma once

#include "core/base/clock.h"
#include "core/git/object_store.h"

namespace sandpiper {

/// The size limit for reading one tree, commit or list of refs.
constexpr size_t maxGitRecordBytes = 16 << 20;

struct GitTreeEntry
{
    static constexpr unsigned folderMode = 0040000;
    static constexpr unsigned fileMode = 0100644;
    static constexpr unsigned programMode = 0100755;
    static constexpr unsigned linkMode = 0120000;
    static constexpr unsigned submoduleMode = 0160000;

    unsigned mode = 0;
    std::string name;
    ObjectId id = {};

    [[nodiscard]] bool isFolder() const { return mode == folderMode; }

    bool operator==(const GitTreeEntry &) const = default;
};

/// Parses a tree object. Refuses a name that could lead out of its folder.
[[nodiscard]] Result<std::vector<GitTreeEntry>> parseGitTree(std::string_view bytes);

/// Returns a tree object, with the entries in git's order.
[[nodiscard]] std::string formatGitTree(std::vector<GitTreeEntry> entries);

/// Returns whether git refuses to check out this path: .git, what other file systems would take for it, and a
/// .gitmodules that is a link.
[[nodiscard]] bool gitForbids(const std::string &file, bool isLink);

struct GitCommit
{
    ObjectId id = {};
    ObjectId tree = {};
    std::vector<ObjectId> parents;
    std::string author; ///< As "Name <address>".
    Timestamp authoredAt;
    Timestamp committedAt;
    std::string message;

    [[nodiscard]] std::optional<ObjectId> firstParent() const
    {
        return parents.empty() ? std::nullopt : std::optional(parents.front());
    }

    /// Returns the first line of the message.
    [[nodiscard]] std::string subject() const { return message.substr(0, message.find('\n')); }
};

/// Parses a commit object, and leaves its id unset.
[[nodiscard]] Result<GitCommit> parseGitCommit(std::string_view bytes);
[[nodiscard]] Result<GitCommit> readGitCommit(ObjectStore &objects, const ObjectId &id);

/// Stores a commit that `author`, given as "Name <address>", makes now.
[[nodiscard]] Result<ObjectId> putGitCommit(ObjectStore &objects, const ObjectId &tree,
                                            const std::vector<ObjectId> &parents, const std::string &author,
                                            std::string_view message);

/// Returns the commit that an annotated tag names, the id itself if it is no tag, or nullopt for any other tag.
[[nodiscard]] std::optional<ObjectId> commitNamedBy(ObjectStore &objects, const ObjectId &id);

/// Refuses a tree or a commit in which `git fsck` would find an error.
[[nodiscard]] Result<void> checkGitObject(ObjectStore::Kind kind, std::string_view bytes);

} // namespace sandpiper
