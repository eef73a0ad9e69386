#pragma once

#include "core/base/units.h"
#include "core/model/files.h"
#include "core/transport/ssh/sftp/sftp_channel.h"

namespace sandpiper::sftp {

using Channel = ssh::SftpChannel;

/// The most that every server must take in one request.
constexpr size_t pieceSize = 32 * kibibyte;

struct Request
{
    ssh::SftpMessage type = ssh::SftpMessage::Stat;
    BinaryWriter body;
    std::string file; ///< What a failure names.
};

[[nodiscard]] Request opening(const std::string &file);
/// Makes a file that does not exist yet. `permissions` are narrowed by the server's umask.
[[nodiscard]] Request creation(const std::string &file, unsigned permissions);

// The only answer to the rest is whether they were done.

/// Renames a file atomically. A server that cannot replace a file that way refuses to.
[[nodiscard]] Request renaming(const Channel &channel, const std::string &from, const std::string &to);
[[nodiscard]] Request removal(const std::string &file);
[[nodiscard]] Request folderRemoval(const std::string &folder);
[[nodiscard]] Request folderCreation(const std::string &folder);
[[nodiscard]] Request linkCreation(const std::string &file, const std::string &target);

// These two follow links.
[[nodiscard]] Request modeChange(const std::string &file, unsigned permissions);
[[nodiscard]] Request ownerChange(const std::string &file, FileOwner owner);

/// Turns one of those two into the same change of an open file. It must have been made with the handle as its file.
[[nodiscard]] Request ofHandle(Request change, const std::string &file);

[[nodiscard]] FileEntry readAttributes(BinaryReader &reader);
[[nodiscard]] std::string onlyName(BinaryReader names);

/// Adds one answer's names to a listing. `seen` counts them across answers.
[[nodiscard]] Result<void> takeEntries(BinaryReader names, Listing &listing, size_t &seen);

} // namespace sandpiper::sftp
