#pragma once

#include <string>
#include <vector>

namespace sandpiper::ssh {

/// Returns the names on the Host lines of a configuration file and of those that it includes, sorted. Patterns are left
/// out. `home` stands for "~", and its .ssh folder is where a relative Include starts.
[[nodiscard]] std::vector<std::string> configuredNames(const std::string &configFile, const std::string &home);

} // namespace sandpiper::ssh
