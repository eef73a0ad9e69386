#pragma once

#include "core/review/session_restore.h"
#include "core/store/activity_export.h"
#include "core/workspace/transfer.h"

namespace sandpiper {

enum class ExportKind { Patch, Workspace, Bundle, ActivityJsonLines, ActivityCsv, Series };

struct ExportRequest
{
    ExportKind kind = ExportKind::Bundle;
    Version baseline = {Version::Usual}; ///< For a patch, also the one in a bundle.
};

/// Delivers an export to its destination. Only once that has worked does the session count as exported.
using ExportDelivery = std::function<Result<void>(const ByteProducer &)>;

[[nodiscard]] ExportDelivery intoFile(const std::string &file, Overwrite overwrite);

/// Returns a file name for the export, made only of characters that are safe anywhere.
[[nodiscard]] std::string exportFileName(const SessionInfo &session, ExportKind kind);

/// Exports a session and returns what had to be left out. The session counts as exported only if all the omissions are
/// remarks. Every file is read, whatever its timestamps say.
[[nodiscard]] Result<std::vector<Omission>> exportSession(const std::shared_ptr<SessionHandle> &session,
                                                          Journal &journal, const ExportRequest &request,
                                                          const ExportDelivery &deliver, const Call &call);

/// Writes every matching event, oldest first, ignoring the query's limit.
[[nodiscard]] Result<void> exportActivity(Journal &journal, ActivityQuery query, ActivityFormat format,
                                          const ByteSink &sink);

} // namespace sandpiper
