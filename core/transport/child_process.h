#pragma once

#include "core/base/call.h"
#include "core/base/environment.h"

#include <vector>

namespace sandpiper {

/// Runs a program that returns at once, such as one that detaches another, and waits for it.
/// It gets a session of its own, no environment, / as its folder and default signals. Its descriptor n is
/// `descriptors[n]`, with -1 for /dev/null, and it inherits no other.
[[nodiscard]] Result<void> runInOwnSession(std::vector<std::string> argv, const std::vector<int> &descriptors);

struct ProgramOutput
{
    int exitCode = 0; ///< Above 128 for a signal.
    std::string output;
    std::string errors;
};

/// Runs a program to its end with a few kilobytes of input at most, keeping the first 64 KiB of each stream. It stays
/// on our terminal, so that it can ask for a passphrase there. It is killed when the call ends.
[[nodiscard]] Result<ProgramOutput> runForOutput(std::vector<std::string> argv, std::string_view input,
                                                 const Environment &environment, const Call &call);

} // namespace sandpiper
