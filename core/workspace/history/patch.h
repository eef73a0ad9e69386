#pragma once

#include "core/workspace/history/comparison.h"

namespace sandpiper {

/// A patch for a report leaves out binary files and credential files, in which secrets could not be masked.
enum class PatchPurpose { Apply, Report };

/// Writes the changes as `git apply` takes them, and returns what it could not carry. That is also listed at its top,
/// where git ignores it.
[[nodiscard]] Result<std::vector<Omission>> writePatch(const Comparison &comparison, const ByteSink &sink,
                                                       const Call &call, PatchPurpose purpose = PatchPurpose::Apply);

} // namespace sandpiper
