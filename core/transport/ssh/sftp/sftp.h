#pragma once

#include "core/transport/ssh/sftp/sftp_messages.h"

/// Operations on an SFTP channel. A failed operation may leave responses outstanding, and the channel is then not
/// ready.
namespace sandpiper::sftp {

/// Returns a file's metadata, following links. The entry has no name.
[[nodiscard]] Result<FileEntry> stat(Channel &channel, const std::string &file, const Call &call);

/// Returns a file's metadata without following a final link.
[[nodiscard]] Result<FileEntry> linkStat(Channel &channel, const std::string &file, const Call &call);

/// Returns whether each path is itself a folder, and not a link to one.
[[nodiscard]] Result<std::vector<bool>> areFolders(Channel &channel, const std::vector<std::string> &files,
                                                   const Call &call);

/// Resolves every link in a path. Servers differ on whether its last part must exist.
[[nodiscard]] Result<std::string> realPath(Channel &channel, const std::string &file, const Call &call);

[[nodiscard]] Result<Listing> list(Channel &channel, const std::string &folder, const Call &call);

/// Reads a file. `expectedSize` only saves requests: a file that has grown, or that lies about its size, is read to its
/// end.
[[nodiscard]] Result<void> read(Channel &channel, const std::string &file, std::uint64_t expectedSize,
                                std::uint64_t offset, std::uint64_t limit, const ByteSink &sink, const Call &call);

struct NewFile
{
    unsigned permissions = 0600; ///< Narrowed by the server's umask.
    std::optional<unsigned> exactPermissions;
    std::optional<FileOwner> owner;
    bool ownerIsOptional = false;
};

/// Makes a file that did not exist and fills it, syncing it to disk where the server can.
[[nodiscard]] Result<void> create(Channel &channel, const std::string &file, const NewFile &how, const Content &content,
                                  const Call &call);

/// Sends a request whose only answer is whether it was done.
[[nodiscard]] Result<void> carryOut(Channel &channel, const Request &request, const Call &call);

} // namespace sandpiper::sftp
