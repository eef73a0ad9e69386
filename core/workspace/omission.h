#pragma once

#include <string>

namespace sandpiper {

/// Something that was left out of a transfer, a checkpoint, a patch or a restore.
struct Omission
{
    std::string file;   ///< From the top of what was asked for, and empty for the top itself.
    std::string reason; ///< A sentence.

    bool operator==(const Omission &) const = default;
};

} // namespace sandpiper
