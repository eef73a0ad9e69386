#pragma once

#include "core/gate/session_handle.h"
#include "core/workspace/folder_transfer.h"

namespace sandpiper {

/// One file or folder that is to go to or from a session.
struct Transfer
{
    bool isUpload = false;
    std::string source;
    std::string destination;
    FolderOptions options;
};

/// Performs a transfer. A single file that already exists is reported as a clash with an empty path. A folder's upload
/// is one entry in the journal.
[[nodiscard]] Result<FolderReport> carryOut(SessionHandle &session, const Transfer &transfer, const Call &call);

} // namespace sandpiper
