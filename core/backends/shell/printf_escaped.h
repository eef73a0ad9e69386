#pragma once

#include <string>

namespace sandpiper {

/// Returns a printf format that gives exactly these bytes, and is itself plain ASCII.
[[nodiscard]] std::string printfEscaped(std::string_view bytes);

} // namespace sandpiper
