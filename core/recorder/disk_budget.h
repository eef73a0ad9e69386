#pragma once

#include "core/gate/fleet.h"
#include "core/store/preferences.h"

namespace sandpiper {

/// How much disk the recording takes, in bytes.
struct RecordingSize
{
    std::uint64_t journal = 0;     ///< Programs, output, prompts, changed files and usage.
    std::uint64_t checkpoints = 0; ///< Only the automatic ones.
};

[[nodiscard]] Result<RecordingSize> measureRecording(const Fleet &fleet);
/// Thins old usage, and then the journal and the automatic checkpoints until each fits in half of the budget.
[[nodiscard]] Result<void> keepWithinBudget(const Fleet &fleet, const Preferences &preferences, const Call &call);

} // namespace sandpiper
