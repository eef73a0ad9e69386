#pragma once

#include "core/review/review.h"

namespace sandpiper {

/// Writes the sandbox's commits, and then its uncommitted work, as the mails that `git am` takes. Returns what they
/// could not carry. A merge is written as its changes to its first parent.
[[nodiscard]] Result<std::vector<Omission>> writePatchSeries(const Review &review, const ByteSink &sink,
                                                             const Call &call);

} // namespace sandpiper
