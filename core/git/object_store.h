#pragma once

#include "core/base/call.h"

#include <array>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

struct git_odb;

namespace sandpiper {

/// Git's name for some contents.
using ObjectId = std::array<unsigned char, 20>;

[[nodiscard]] std::string_view bytesOf(const ObjectId &id);
[[nodiscard]] std::string hexOf(const ObjectId &id);
/// Returns the first seven digits, by which people know a commit.
[[nodiscard]] std::string shortHexOf(const ObjectId &id);
[[nodiscard]] std::optional<ObjectId> parseObjectId(std::string_view hex);
[[nodiscard]] ObjectId idOfContents(std::string_view bytes);

/// Initialises libgit2, once. That takes some milliseconds, so it is left until it is needed.
void prepareLibgit2();

/// Returns the failure that libgit2 has just reported on this thread.
[[nodiscard]] Failure failLibgit2(ErrorKind kind, std::string message);

/// A folder of git objects. It is not a repository, so no configuration, hook or alternate is ever read with it.
/// Making one does no I/O. Safe to use from several threads.
class ObjectStore
{
public:
    enum class Kind { Commit = 1, Tree, Contents, Tag };

    /// `borrowed` are further folders to read objects from. If `folder` is empty, what is put stays in memory.
    explicit ObjectStore(std::string folder, std::vector<std::string> borrowed = {});
    ObjectStore(const ObjectStore &) = delete;
    ~ObjectStore();

    /// Returns every folder that it reads.
    [[nodiscard]] std::vector<std::string> folders() const;

    [[nodiscard]] bool has(const ObjectId &id);
    [[nodiscard]] Result<std::uint64_t> sizeOf(const ObjectId &id);

    /// Returns the one object whose id starts with these digits, or nullopt if there is not exactly one.
    [[nodiscard]] std::optional<ObjectId> complete(std::string_view hex);

    /// Reads an object. Refuses one that is larger than `limit` before unpacking it.
    [[nodiscard]] Result<std::string> get(const ObjectId &id, size_t limit, Kind kind = Kind::Contents);
    [[nodiscard]] Result<ObjectId> put(std::string_view bytes, Kind kind = Kind::Contents);

    /// Deletes the objects that are not in `wanted`.
    void sweep(const std::set<ObjectId> &wanted);

private:
    [[nodiscard]] Result<git_odb *> database();

    std::string m_folder;
    std::vector<std::string> m_borrowed;
    std::mutex m_mutex;
    git_odb *m_database = nullptr;
};

} // namespace sandpiper
