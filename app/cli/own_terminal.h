#pragma once

#include "core/keeper/protocol.h"

/// The terminal that sandpiperctl itself runs on, joined to one in a sandbox.
namespace sandpiper::cli {

constexpr std::string_view detachKey = "Ctrl+]";

[[nodiscard]] Result<size_t> readInput(std::span<char> buffer, const Call &call);
[[nodiscard]] TerminalSize sizeOfOwnTerminal();

/// Describes standard output. A terminal is asked for its colours.
[[nodiscard]] keeper::Viewer ownViewer();

/// Passes every byte both ways, until the output ends.
[[nodiscard]] Result<void> relayTerminal(TerminalChannel &terminal, const Call &call);

/// Says what happens when input that is no terminal has ended.
enum class AtEndOfInput { SendEndOfFile, KeepWatching };

/// Follows a kept terminal until its output ends or the user detaches. Returns whether the user detached.
[[nodiscard]] Result<bool> followTerminal(TerminalChannel &terminal, AtEndOfInput atEnd, const Call &call);

} // namespace sandpiper::cli
