#pragma once

#include "core/model/tree_visitor.h"

namespace sandpiper {

/// Returns an RE2 pattern for the whole of a path. FileQuery describes the syntax.
[[nodiscard]] std::string patternOfGlob(std::string_view glob);

/// Returns the part of a tree outside which a glob matches nothing, if case counts.
[[nodiscard]] TreeScope scopeOfGlob(std::string_view glob);

} // namespace sandpiper
