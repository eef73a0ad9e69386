#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sandpiper {

/// Returns the words of a command line as a POSIX shell would unquote them, with nothing expanded. A quote that is
/// never closed runs to the end.
[[nodiscard]] std::vector<std::string> shellWords(std::string_view line);

/// Returns the script, if all that `argv` does is hand one to a shell.
[[nodiscard]] std::optional<std::string> scriptIn(const std::vector<std::string> &argv);

} // namespace sandpiper
