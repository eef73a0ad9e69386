#pragma once

#include <optional>
#include <string>

namespace sandpiper {

/// Returns the folder of the control group that has `controller` for a process, under cgroup v1 or v2.
[[nodiscard]] std::optional<std::string> cgroupFolderOf(int process, std::string_view controller);

} // namespace sandpiper
