#pragma once

#include "core/backends/shell/file_shell.h"
#include "core/files/remote_walk.h"

namespace sandpiper {

/// Lists what the visitor will want of a tree, with one command. Fails as Unsupported if the tools for this or for
/// tarReaderOf() are missing.
[[nodiscard]] Result<TreeListing> listTree(const FileShell &shell, const std::string &root, const TreeVisitor &visitor,
                                           const Call &call);

/// Returns a reader that has the host's tar pack many files into one answer. The shell must outlive it.
[[nodiscard]] BulkReader tarReaderOf(const FileShell &shell, const std::string &root);

/// Walks a tree with those two, or else path by path. `files` reads what is too large to come with others.
[[nodiscard]] Result<void> walkByShell(Files &files, const FileShell &shell, const std::string &root,
                                       const TreeVisitor &visitor, const Call &call);

} // namespace sandpiper
