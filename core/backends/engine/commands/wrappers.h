#pragma once

#include <string>
#include <vector>

namespace sandpiper::engine {

/// These two return a command line without the wrapper that sandboxd or another Sandpiper puts around it. Only
/// sandboxd's exact script counts, so nothing can hide inside a look-alike.
[[nodiscard]] std::string unwrappedCommand(std::vector<std::string> argv);
/// This one takes the arguments joined with blanks, as an engine's events have them.
[[nodiscard]] std::string unwrappedText(const std::string &line);

} // namespace sandpiper::engine
