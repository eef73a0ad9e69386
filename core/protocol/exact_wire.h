#pragma once

#include "core/base/formats/json.h"
#include "core/model/files.h"

/// The wire format of the exact/ routes of Sandpiper's own service. Paths and names are bytes, and so are in base64.
namespace sandpiper::exact_wire {

[[nodiscard]] Json pathsToJson(const std::vector<std::string> &files);
[[nodiscard]] Result<std::vector<std::string>> pathsIn(JsonView list);

[[nodiscard]] Json entryToJson(const FileEntry &entry);
[[nodiscard]] FileEntry entryIn(JsonView entry);

[[nodiscard]] Json errorToJson(const Error &error);
[[nodiscard]] Error errorIn(JsonView error);

} // namespace sandpiper::exact_wire
