#pragma once

#include <cstddef>
#include <string_view>

namespace sandpiper::observer {

// Sandboxes outlive upgrades, so these paths and letters never change.

constexpr const char *programInside = "/.sandpiper-observer/enter";
constexpr const char *socketInside = "/.sandpiper-observer/socket";

/// Whoever is about to start a job shares this lock in the observer's folder, and an idle observer takes it to leave.
constexpr const char *useLock = "use";

/// The observer inherits these. Jobs arrive on the first, as datagrams. Whoever connects to the second is disconnected
/// once everything so far is in the journal.
constexpr int jobsDescriptor = 3;
constexpr int flushDescriptor = 4;

/// A job's datagram has its seccomp listener, its token and its environment. Each string ends with a NUL.
constexpr size_t maxDatagram = size_t{64} * 1024;

/// A token is any of these capital letters, and then a random number in lower case.
namespace flag {
constexpr char terminal = 'T';
constexpr char background = 'B'; ///< Nobody but the observer will learn how it ends.
constexpr char byAgent = 'A';
constexpr char wrapper = 'W';       ///< One for each program of ours that replaces itself before the real one runs.
constexpr char trapsFailures = 'F'; ///< This kernel does not tell how another's child has ended.
} // namespace flag

constexpr bool hasFlag(std::string_view token, char letter)
{
    return token.find(letter) != std::string_view::npos;
}

} // namespace sandpiper::observer
