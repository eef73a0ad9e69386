#pragma once

#include "core/model/hosts/leftovers.h"

namespace sandpiper {

/// Returns Sandpiper's own folders in `parent` that `isUnused` selects by name and that are old enough. Each leftover's
/// id is its path.
[[nodiscard]] std::vector<Leftover> abandonedFolders(const std::string &parent,
                                                     const std::function<bool(const std::string &)> &isUnused,
                                                     const std::string &reason, const CleaningRules &rules);

} // namespace sandpiper
