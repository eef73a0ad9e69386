#pragma once

#include "core/base/result.h"

#include <set>

namespace sandpiper {

/// What the window remembers between runs, in view.json.
struct ViewSettings
{
    std::set<std::string> hiddenColumns = {"closes", "processes", "runtime", "tenant"};
    std::set<std::string> hiddenServiceColumns = {"host", "processes", "tool"};
};

[[nodiscard]] Result<ViewSettings> loadViewSettings(const std::string &settingsFolder);

/// A file that cannot be read is not written over.
[[nodiscard]] Result<void> saveViewSettings(const std::string &settingsFolder, const ViewSettings &settings);

} // namespace sandpiper
