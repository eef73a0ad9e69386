#pragma once

#include "core/model/sessions/commands.h"

namespace sandpiper {

/// The result of one line typed into a console.
struct ConsoleReply
{
    Result<CommandOutcome> outcome;
    std::string output; ///< The output so far, even after a failure.
    std::string errors;
    std::string folder; ///< Where the next line starts.
    Milliseconds elapsed = 0ms;
};

/// Runs a line in a shell of its own, for a session that has commands but no terminal. Of the shell's state only the
/// working directory carries over; an empty `folder` is the session's own.
[[nodiscard]] ConsoleReply runConsoleLine(Commands &commands, const std::string &folder, const std::string &line,
                                          const Call &call);

} // namespace sandpiper
