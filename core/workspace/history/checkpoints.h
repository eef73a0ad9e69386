#pragma once

#include "core/base/system/descriptor.h"
#include "core/workspace/history/content_store.h"
#include "core/workspace/history/snapshot.h"

#include <memory>

namespace sandpiper {

enum class CheckpointTrigger { ByHand, Creation, FirstSeen, BeforeRestore, Automatic, Review, BeforeRemoval };

/// Returns the trigger's name in storage and in JSON, such as "by-hand".
[[nodiscard]] std::string_view nameOf(CheckpointTrigger trigger);

/// The states of a workspace that are kept beside its checkpoints.
enum class KeptState {
    Listing,      ///< The latest names, sizes and times, where contents are not copied.
    FirstListing, ///< The first of those.
    Image,        ///< The work directory as the container's image has it.
    Inherited,    ///< For a fork, the state from which its source's work began.
};

struct Checkpoint
{
    int number = 0; ///< From 1, and never used twice for a session.
    Timestamp at;
    CheckpointTrigger trigger = CheckpointTrigger::ByHand;
    std::string label;
    size_t files = 0;
    std::uint64_t bytes = 0;
    size_t skipped = 0;
    bool isOfUsersFiles = false;  ///< It undoes a restore in a folder of the user's, so it never expires.
    std::string folder;           ///< That folder, if it is on this computer.
    int base = 0;                 ///< If not zero, it is stored as its difference from that checkpoint.
    std::uint64_t addedBytes = 0; ///< For an automatic one, about what it added to the store.

    /// Returns the checkpoint's label, or else why it was taken, such as "first seen".
    [[nodiscard]] std::string title() const;

    bool operator==(const Checkpoint &) const = default;
};

/// One session's checkpoints, in a folder that every Sandpiper process of this user shares. Making one does no I/O.
class Checkpoints
{
public:
    // Beyond this number the oldest checkpoints are deleted, but never the first, one with a label, or one that undoes
    // a restore.
    static constexpr size_t maxKept = 50;
    static constexpr std::chrono::days maxAge{90};
    static constexpr size_t maxAutomatic = 1000; ///< These do not count towards `maxKept`.

    static constexpr size_t maxLabelLength = 200;

    explicit Checkpoints(std::string folder);

    /// Returns the checkpoints, oldest first.
    [[nodiscard]] Result<std::vector<Checkpoint>> list() const;
    /// Loads a checkpoint, or only the items that are in `scope`.
    [[nodiscard]] Result<Snapshot> load(int number, const TreeScope &scope = {}) const;
    /// Loads a checkpoint for the next one to build on. It names no copy that has gone missing, as all do when a
    /// damaged database is moved away.
    [[nodiscard]] Result<Snapshot> loadChecked(int number) const;
    [[nodiscard]] const std::shared_ptr<ContentStore> &contents() const { return m_contents; }
    [[nodiscard]] std::uint64_t diskUsed() const;

    /// Returns the path of something else that is kept about the session's work, and deleted with its checkpoints.
    [[nodiscard]] std::string file(std::string_view name) const;

    /// Links to a repository's objects, so that the files which it has need no copies. Call it before the first
    /// checkpoint. It fails across file systems, and checkpoints then work as usual.
    [[nodiscard]] Result<void> borrow(const std::string &gitObjects, const Call &call) const;

    /// Takes the lock. Hold it from before the scan until add(), so that no copy which the scan relies on is deleted
    /// meanwhile.
    [[nodiscard]] Result<Descriptor> lock(const Call &call) const;

    /// Stores a checkpoint, and fills in the number, the time and the counts of `added`. The copies of `inUse` stay for
    /// now, even if its checkpoint is due to be deleted.
    [[nodiscard]] Result<Checkpoint> add(const Snapshot &snapshot, Checkpoint added, const Call &call,
                                         const Snapshot *inUse = nullptr) const;

    /// Works like add(), for an automatic checkpoint. It is stored as its difference from `base` unless that is large,
    /// or the checkpoint `baseNumber` is not stored whole.
    [[nodiscard]] Result<Checkpoint> addAutomatic(const Snapshot &snapshot, int baseNumber, const Snapshot &base,
                                                  std::uint64_t newBytes, const Call &call) const;
    /// Deletes the oldest automatic checkpoints to free `excess` bytes, but no more than half of them.
    [[nodiscard]] Result<void> thinAutomatic(std::uint64_t excess, const Call &call) const;

    /// Loads a state that is no checkpoint. Fails as NotFound if none has been kept.
    [[nodiscard]] Result<Snapshot> load(KeptState state, const TreeScope &scope = {}) const;
    [[nodiscard]] Result<void> keep(KeptState state, const Snapshot &snapshot) const;
    /// Returns when the state was kept, or nullopt if it never was.
    [[nodiscard]] std::optional<Timestamp> keptAt(KeptState state) const;

    [[nodiscard]] Result<void> remove(int number, const Call &call) const;
    [[nodiscard]] Result<void> removeAll(const Call &call) const;

    /// Keeps the folder from expiring, and once a day deletes the copies that only comparisons made.
    void noteUse() const;

private:
    /// A comparison that is still on someone's screen needs its copies, though no checkpoint has them.
    static constexpr Milliseconds comparisonsGrace = 1h;
    [[nodiscard]] std::string indexFile() const;
    [[nodiscard]] std::string treeFile(int number) const;
    [[nodiscard]] std::string treeFile(KeptState state) const;
    [[nodiscard]] Result<Checkpoint> store(const Snapshot &snapshot, const std::string &tree, Checkpoint added,
                                           const Call &call, const Snapshot *inUse) const;
    [[nodiscard]] Result<Snapshot> loadWhole(int number, const TreeScope &scope = {}) const;
    void sweep(const Snapshot *inUse = nullptr, Milliseconds grace = comparisonsGrace) const;
    void removeExpiredNeighbours() const;

    std::string m_folder;
    std::shared_ptr<ContentStore> m_contents;
};

[[nodiscard]] Failure noSuchCheckpoint(int number);

} // namespace sandpiper
