#pragma once

#include "core/model/files.h"

/// Moves single files between this computer and a session, streaming. Nothing is replaced unasked. A call's
/// progress counts the bytes moved.
namespace sandpiper {

enum class Overwrite { No, Yes };

/// Opens a regular file of this computer for sending.
[[nodiscard]] Result<Content> contentOfFile(const std::string &source);

/// Downloads a file. Nothing appears at `destination` until all of it has arrived, and the copy is never executable.
[[nodiscard]] Result<void> downloadFile(Files &files, const std::string &file, const std::string &destination,
                                        Overwrite overwrite, const Call &call);

[[nodiscard]] Result<void> uploadFile(Files &files, const std::string &source, const std::string &destination,
                                      Overwrite overwrite, const Call &call);

/// Makes a file on this computer from what `produce` writes, whole or not at all.
[[nodiscard]] Result<void> saveFile(const std::string &destination, Overwrite overwrite, const ByteProducer &produce);
[[nodiscard]] Result<void> saveText(const std::string &destination, Overwrite overwrite, std::string_view text);

} // namespace sandpiper
