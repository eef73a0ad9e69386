#pragma once

#include "core/model/sessions/session.h"

namespace sandpiper::folder {

/// The runtime that a StateBackend document's session is said to have.
constexpr std::string_view documentRuntime = "JSON document";

/// Describes the only session of a host that is a StateBackend document. Does no I/O.
[[nodiscard]] SessionInfo describeDocument(const std::string &hostName, const std::string &file);
[[nodiscard]] std::unique_ptr<Session> openDocument(const std::string &file, std::shared_ptr<Files> files);

} // namespace sandpiper::folder
