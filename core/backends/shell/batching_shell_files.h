#pragma once

#include "core/backends/shell/shell_files.h"

namespace sandpiper {

/// ShellFiles for hosts where each command is slow to start. A walk fetches a folder's small files together, and
/// likewise the listings of the folders in it.
class BatchingShellFiles : public ShellFiles
{
public:
    using ShellFiles::ShellFiles;

    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
};

} // namespace sandpiper
