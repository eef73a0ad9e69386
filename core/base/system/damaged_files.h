#pragma once

#include "core/base/result.h"

#include <vector>

namespace sandpiper {

/// Renames a file that cannot be read to NAME.damaged-DATE-RANDOM, so that a new one can take its place. Returns that
/// path.
[[nodiscard]] Result<std::string> setAside(const std::string &file);

/// Returns a notice for each file in the folder that was set aside and is still there.
[[nodiscard]] std::vector<Error> filesSetAsideIn(const std::string &folder);

} // namespace sandpiper
