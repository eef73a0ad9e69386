#pragma once

#include "core/base/result.h"

#include <string>
#include <string_view>

namespace sandpiper {

/// Saves a program that anyone may run, and returns once it can be run.
[[nodiscard]] Result<void> saveProgram(const std::string &file, std::string_view bytes);

} // namespace sandpiper
