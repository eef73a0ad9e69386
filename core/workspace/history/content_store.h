#pragma once

#include "core/git/object_store.h"
#include "core/store/database.h"

#include <atomic>
#include <map>

namespace sandpiper {

/// The files' contents in one session's checkpoints. All sessions keep theirs, compressed, in one database beside their
/// folders, so what several have in common is stored once. Making one does no I/O. Safe to use from several threads.
class ContentStore
{
public:
    /// `folder` is the session's. Its `borrowed` and `objects` folders may have git objects, which are read too.
    explicit ContentStore(std::string folder);

    /// Adds contents, unless the session has them. Until they are flushed, only this object may know them.
    [[nodiscard]] Result<ObjectId> put(std::string_view bytes);
    [[nodiscard]] Result<bool> has(const ObjectId &id);
    [[nodiscard]] Result<std::string> get(const ObjectId &id, size_t limit);

    /// Waits until all that was put would survive a power cut.
    [[nodiscard]] Result<void> flush();

    /// Gives up the contents that are not in `wanted` and were stored longer ago than `grace`, and erases those that no
    /// other session has.
    [[nodiscard]] Result<void> sweep(const std::set<ObjectId> &wanted, Milliseconds grace);

    /// Fails if the database is damaged, or of a newer version.
    [[nodiscard]] Result<void> checkUsable();

    /// Returns the compressed size of the session's contents, of which other sessions may have some too.
    [[nodiscard]] std::uint64_t bytesUsed();

private:
    using Packed = std::map<ObjectId, std::string>;

    // The caller of these holds `m_databaseMutex`.
    [[nodiscard]] Result<bool> openIfThere();
    [[nodiscard]] Result<void> open();
    [[nodiscard]] Result<void> write(const Packed &contents);

    [[nodiscard]] ObjectStore *gitObjects();

    std::string m_folder;
    std::string m_session;
    std::string m_file;

    std::once_flag m_gitObjectsFound;
    std::optional<ObjectStore> m_gitObjects;

    std::mutex m_databaseMutex; ///< It is taken before `m_pendingMutex`.
    std::unique_ptr<Database> m_database;
    std::atomic<bool> m_isNew = false; ///< The session had no contents at the first look, so no other look is needed.

    std::mutex m_pendingMutex;
    Packed m_pending;
    size_t m_pendingBytes = 0;
};

} // namespace sandpiper
