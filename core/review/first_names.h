#pragma once

#include <string>
#include <vector>

namespace sandpiper {

/// Returns the first few names as printable text, and then how many more there are.
[[nodiscard]] std::string firstNames(std::vector<std::string> names);

} // namespace sandpiper
