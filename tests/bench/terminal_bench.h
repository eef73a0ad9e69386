#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// Floods beside Konsole and Alacritty, the emulator alone, a key's echo, and the memory of a full scrollback.
[[nodiscard]] Result<void> measureTerminal(Figures &figures);

} // namespace sandpiper::test
