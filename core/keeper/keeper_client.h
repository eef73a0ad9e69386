#pragma once

#include "core/keeper/protocol.h"
#include "core/keeper/work_store.h"

namespace sandpiper::keeper {

/// A kept terminal, as one client has it. Closing the channel detaches, and ends nothing.
struct Attachment
{
    int number = 0;
    std::unique_ptr<TerminalChannel> channel;
};

/// Starts a keeper, and joins its terminal from the first byte.
[[nodiscard]] Result<Attachment> start(const Assignment &assignment, const Call &call);

/// Joins a terminal. One whose program has ended gives its last screen, and then ends again.
[[nodiscard]] Result<Attachment> join(const WorkStore &store, int number, const Viewer &viewer, const Call &call);

enum class Extent { Screen, WithScrollback };

/// Returns what a terminal shows, or last showed, as plain text.
[[nodiscard]] Result<std::string> textOf(const WorkStore &store, int number, Extent extent, const Call &call);

/// See TerminalChannel::foregroundProgram().
[[nodiscard]] Result<std::string> foregroundProgramOf(const WorkStore &store, int number, const Call &call);

/// Hangs up on a terminal's program, and waits until its keeper has stored that.
[[nodiscard]] Result<void> end(const WorkStore &store, int number, const Call &call);

} // namespace sandpiper::keeper
