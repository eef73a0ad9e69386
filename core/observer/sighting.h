#pragma once

#include "core/base/clock.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace sandpiper::observer {

/// A command or a terminal that Sandpiper started, with everything that descends from it.
struct Job
{
    std::string token; ///< Empty for one that an earlier observer left behind.
    std::vector<std::string> secrets;
};

struct ProgramStart
{
    std::shared_ptr<const Job> job;
    std::int64_t serial = 0;
    std::int64_t parent = 0;     ///< Zero if it is not known.
    bool replacesParent = false; ///< It runs in its parent's process, and so ends with it.
    Timestamp at;
    std::vector<std::string> argv;
    std::string folder;
    std::map<std::string, std::string> variablesUsed; ///< Those of its variables whose values are among its arguments.
};

/// The end of a process, and so of the last program in it and of those that this replaced.
struct ProgramEnd
{
    std::int64_t serial = 0;
    Timestamp at;
    std::optional<int> waitStatus;
};

using Sighting = std::variant<ProgramStart, ProgramEnd>;

/// An orphan may name as its parent any of this many programs that ended last.
constexpr size_t maxEndedRemembered = 256;

} // namespace sandpiper::observer
