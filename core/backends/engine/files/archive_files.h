#pragma once

#include "core/backends/engine/engine.h"
#include "core/files/rooted_files.h"
#include "core/transport/tar.h"

namespace sandpiper::engine {

class Container;

/// A container's files through the engine's archive routes. These need neither a shell nor a running container, and
/// nothing inside can falsify them; but they refuse tmpfs as Unsupported, and list a folder only by sending all that is
/// under it. What is mounted from a folder of this computer is read directly instead.
class ArchiveFiles final : public Files
{
public:
    ArchiveFiles(std::shared_ptr<Engine> engine, std::string containerId);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<Listing> listGradually(const std::string &folder, const EntrySink &found, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;

    Result<void> write(const std::string &file, const Content &content, const Call &call) override;

    /// Writes a file with an owner that the caller knows. Podman's archives report the container's user as the owner of
    /// every file.
    [[nodiscard]] Result<void> writeAs(std::optional<FileOwner> owner, const std::string &file, const Content &content,
                                       const Call &call);

    /// Returns whether an archive can make this change. It can add folders and links, but cannot remove anything.
    [[nodiscard]] static bool canMake(const FileEdit &change);
    Result<void> edit(const FileEdit &change, const Call &call) override;

    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                          const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;
    [[nodiscard]] FileTraits traits() const override { return {.edits = false, .walkSendsAll = true}; }

    // The rest is for walks and batches.

    /// An archive whose first member, the file itself, has been read.
    struct Download
    {
        std::unique_ptr<HttpExchange> exchange;
        std::unique_ptr<TarReader> reader;
        FileEntry first;
        std::string location; ///< After links.
    };

    [[nodiscard]] Result<Download> download(const std::string &file, const Call &call);
    [[nodiscard]] Result<Container> inspect(const Call &call) const;

    [[nodiscard]] bool isPodman(const Call &call) const;

    /// Engines mangle a path that is not UTF-8, and Podman takes one with wildcards for a pattern. Such a file is
    /// reached through the archive of a folder above it.
    [[nodiscard]] bool isNameable(const std::string &file, const Call &call) const;

    /// Describes a file or a folder without its owner, far more quickly than stat(). Of a link it gives only the type.
    [[nodiscard]] Result<FileEntry> glanceAt(const std::string &file, const Call &call) const;

    /// Returns the folder of this computer that is mounted around a path, if the engine confirms that it is the same.
    /// It shows nothing of other mounts within it.
    [[nodiscard]] std::optional<RootedFiles> folderHere(const Container &container, const std::string &file,
                                                        const Call &call) const;

    /// Has the engine unpack an archive, which it does in place.
    [[nodiscard]] Result<void> unpack(const std::string &folder, ByteSource archive, const Call &call) const;
    void discard(const std::string &file, const FileEntry &entry);
    [[nodiscard]] Result<FileOwner> containersUser(const Call &call);

private:
    [[nodiscard]] Result<Listing> listArchive(const std::string &folder, const EntrySink &found, const Call &call);
    [[nodiscard]] Result<void> checkChangeable(const std::string &file, const Call &call);

    /// Uploads a file, which the engine writes in place. With `sameFileAs`, a name in the same folder, it makes a hard
    /// link instead.
    [[nodiscard]] Result<void> upload(const std::string &file, FileEntry entry, const Content &content,
                                      const Call &call, const std::string &sameFileAs = {});

    /// Uploads under a hidden name, and only then gives the file its own.
    [[nodiscard]] Result<void> uploadAtomically(const std::string &file, const FileEntry &entry, const Content &content,
                                                const Call &call);

    [[nodiscard]] std::string nearestNameable(std::string file, const Call &call) const;
    [[nodiscard]] std::string route(const std::string &file) const;

    std::shared_ptr<Engine> m_engine;
    std::string m_containerId;
};

} // namespace sandpiper::engine
