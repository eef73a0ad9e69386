#pragma once

#include "core/backends/engine/engine.h"
#include "core/transport/tar.h"

namespace sandpiper::engine {

class Container;

/// A container's files through the engine's archive routes. These need neither a shell nor a running container, and
/// nothing inside can falsify them; but they refuse tmpfs as Unsupported, and list a folder only by sending all that is
/// under it.
class ArchiveFiles final : public Files
{
public:
    ArchiveFiles(std::shared_ptr<Engine> engine, std::string containerId);

    Result<Listing> list(const std::string &folder, const Call &call) override;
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

    /// Walks a tree. `memory`, if not null, is used for files on a tmpfs.
    [[nodiscard]] Result<void> walkWith(Files *memory, const std::string &root, const TreeVisitor &visitor,
                                        const Call &call);

    [[nodiscard]] FileTraits traits() const override { return {.edits = false, .walkSendsAll = true}; }

private:
    /// An archive whose first member, the file itself, has been read.
    struct Download
    {
        std::unique_ptr<HttpExchange> exchange;
        std::unique_ptr<TarReader> reader;
        FileEntry first;
        std::string location; ///< After links.
    };

    [[nodiscard]] Result<Download> download(const std::string &file, const Call &call);
    [[nodiscard]] Result<void> checkChangeable(const std::string &file, const Call &call);

    /// Uploads a file, which the engine writes in place. With `sameFileAs`, a name in the same folder, it makes a hard
    /// link instead.
    [[nodiscard]] Result<void> upload(const std::string &file, FileEntry entry, const Content &content,
                                      const Call &call, const std::string &sameFileAs = {});

    /// Uploads under a hidden name, and only then gives the file its own.
    [[nodiscard]] Result<void> uploadAtomically(const std::string &file, const FileEntry &entry, const Content &content,
                                                const Call &call);
    void discard(const std::string &file, const FileEntry &entry);

    /// Visits what the folder's archive holds in full, and returns the paths of the rest: mounts and hard links.
    [[nodiscard]] Result<std::vector<std::string>> walkArchive(const std::string &root, const Container &container,
                                                               const TreeVisitor &visitor, const Call &call);
    [[nodiscard]] Result<FileOwner> containersUser(const Call &call);
    [[nodiscard]] std::string route(const std::string &file) const;

    std::shared_ptr<Engine> m_engine;
    std::string m_containerId;
};

} // namespace sandpiper::engine
