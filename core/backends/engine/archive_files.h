#pragma once

#include "core/backends/engine/engine.h"
#include "core/backends/engine/tar.h"

namespace sandpiper {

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

    /// The engine writes in place, so a transfer that breaks leaves part of a file.
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;

    /// For a caller that knows the owner: Podman's archives give every file to the container's user.
    [[nodiscard]] Result<void> writeAs(std::optional<FileOwner> owner, const std::string &file, const Content &content,
                                       const Call &call);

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
    [[nodiscard]] Result<FileOwner> containersUser(const Call &call);
    [[nodiscard]] std::string route(const std::string &file) const;

    std::shared_ptr<Engine> m_engine;
    std::string m_containerId;
};

} // namespace sandpiper
