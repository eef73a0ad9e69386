#pragma once

#include "core/review/session_restore.h"
#include "core/store/activity_export.h"
#include "core/workspace/transfer.h"

namespace sandpiper {

enum class ExportKind { Patch, Workspace, Bundle, ActivityJsonLines, ActivityCsv };

struct ExportRequest
{
    ExportKind kind = ExportKind::Bundle;
    Version baseline; ///< For a patch, also the one in a bundle.
};

/// Puts an export where it is to go. Only once that has worked does the session count as exported.
using ExportDelivery = std::function<Result<void>(const ByteProducer &)>;

[[nodiscard]] ExportDelivery intoFile(const std::string &file, Overwrite overwrite);

/// A file name for it, made only of characters that are safe anywhere.
[[nodiscard]] std::string exportFileName(const SessionInfo &session, ExportKind kind);

/// Gives what it had to leave out. The session counts as exported only if all of that is remarks. Every file is read,
/// whatever its times say.
[[nodiscard]] Result<std::vector<Omission>> exportSession(const std::shared_ptr<SessionHandle> &session,
                                                          Journal &journal, const ExportRequest &request,
                                                          const ExportDelivery &deliver, const Call &call);

/// Every event that fits, oldest first, whatever the query's limit.
[[nodiscard]] Result<void> exportActivity(Journal &journal, ActivityQuery query, ActivityFormat format,
                                          const ByteSink &sink);

} // namespace sandpiper
