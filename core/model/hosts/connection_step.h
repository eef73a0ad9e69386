#pragma once

#include "core/base/result.h"

#include <functional>

namespace sandpiper {

/// One of the things that must work for a host to be reached, as a test of the connection reports it.
struct ConnectionStep
{
    std::string name;
    Result<std::string> finding;
    bool isOptional = false; ///< The host is of some use without it.
};

using StepSink = std::function<void(const ConnectionStep &step)>;

} // namespace sandpiper
