#pragma once

#include "core/workspace/review/comparison.h"

namespace sandpiper {

enum class BinaryFiles { Carry, LeaveOut };

/// Writes the changes as `git apply` takes them, and gives what it could not carry. That is also listed at its top,
/// where git passes over it.
[[nodiscard]] Result<std::vector<Omission>> writePatch(const Comparison &comparison, const ByteSink &sink,
                                                       const Call &call, BinaryFiles binary = BinaryFiles::Carry);

} // namespace sandpiper
