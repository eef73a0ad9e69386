#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"

namespace sandpiper::folder {

/// Describes the kind of host that is a folder on this computer, each of whose subfolders is a workspace. Nothing is
/// isolated, so nothing is run.
[[nodiscard]] HostKind folderHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeFolderHost(const HostConfig &config, const HostContext &context);

} // namespace sandpiper::folder
