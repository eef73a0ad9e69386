#pragma once

#include "core/base/system/descriptor.h"

#include <memory>
#include <optional>
#include <sys/types.h>
#include <vector>

/// Files on this computer.
namespace sandpiper {

/// Makes the folder and any missing parents, readable by their owner alone.
[[nodiscard]] Result<void> makePrivateFolder(const std::string &folder);

[[nodiscard]] Result<Descriptor> openFolder(const std::string &folder);

/// Returns the names in an open folder, in no order, stopping after `limit`.
[[nodiscard]] Result<std::vector<std::string>> namesIn(const Descriptor &folder, size_t limit);
[[nodiscard]] Result<std::vector<std::string>> namesIn(const std::string &folder, size_t limit);

/// Returns the absolute path with every link resolved. The file must exist.
[[nodiscard]] Result<std::string> realPath(const std::string &file);

[[nodiscard]] bool fileExists(const std::string &file);

/// Reads a file of at most `limit` bytes.
[[nodiscard]] Result<std::string> readFile(const std::string &file, size_t limit);

/// Returns the disk space used by the files below a folder. It follows no link, and skips folders that it may not open.
[[nodiscard]] std::uint64_t diskUsedBy(const std::string &folder);

/// Deletes a folder and all in it, following no link, even where its contents were made unwritable.
[[nodiscard]] Result<void> removeTree(const std::string &folder);

/// Copies a file from one open folder to another with its mode and its time, following no link. Returns its size, or
/// nullopt with the error in errno.
[[nodiscard]] std::optional<std::uint64_t> copyFileBetween(const Descriptor &folder, const Descriptor &newFolder,
                                                           const std::string &name);

/// Renames a file unless the new name exists, and leaves any error in errno. Network and FUSE file systems cannot do
/// that atomically, so there it checks first.
[[nodiscard]] bool renameUnlessTaken(const Descriptor &folder, const std::string &name, const Descriptor &newFolder,
                                     const std::string &newName);

/// A new folder that only its owner can read, deleted with all in it when this object goes.
class ScratchFolder
{
public:
    /// Creates the folder in the system's temporary directory.
    [[nodiscard]] static Result<ScratchFolder> make();
    [[nodiscard]] static Result<ScratchFolder> makeIn(const std::string &parent);

    ScratchFolder(ScratchFolder &&other) noexcept;
    ~ScratchFolder();

    [[nodiscard]] std::string file(std::string_view name) const;

private:
    explicit ScratchFolder(std::string location);

    std::string m_location;
};

/// Waits for an exclusive lock shared with other processes. It is held until the descriptor closes.
[[nodiscard]] Result<Descriptor> lockFile(const std::string &file, const Call &call);

/// Locks a folder as lockFile() locks a file, for files that should have no lock file beside them.
[[nodiscard]] Result<Descriptor> lockFolder(const std::string &folder, const Call &call);

/// A file that appears under its name whole or not at all. Until it is committed it has a hidden name beside it.
class AtomicFile
{
public:
    enum class Existing { Replace, Refuse };
    enum class Flush { Yes, No }; ///< Without it, a power cut soon afterwards can still leave part of the file.

    /// Creates the hidden file. `mode` is narrowed by the umask.
    [[nodiscard]] static Result<AtomicFile> create(Descriptor folder, std::string name, mode_t mode);
    [[nodiscard]] static Result<AtomicFile> create(const std::string &file, mode_t mode);

    AtomicFile(AtomicFile &&) noexcept = default;
    ~AtomicFile();

    [[nodiscard]] int descriptor() const { return m_file.get(); }
    [[nodiscard]] Result<void> write(std::string_view bytes);
    [[nodiscard]] Result<void> commit(Existing existing, Flush flush = Flush::Yes);

private:
    AtomicFile(Descriptor folder, Descriptor file, std::string name, std::string hiddenName);

    Descriptor m_folder;
    Descriptor m_file; ///< Open until committed.
    std::string m_name;
    std::string m_hiddenName;
};

/// Replaces a file, readable by its owner alone, all at once. If the file is a link, its target is replaced.
[[nodiscard]] Result<void> savePrivateFile(const std::string &file, std::string_view contents);

} // namespace sandpiper
