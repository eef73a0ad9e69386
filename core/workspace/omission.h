#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace sandpiper {

/// Something that was left out of a transfer, a search, a checkpoint, an export or a restore.
struct Omission
{
    enum Kind {
        Loss,     ///< It was asked for and is missing, so the work is only partly done.
        Withheld, ///< It was kept out on purpose, so what was made is not a whole copy.
        Remark,   ///< No contents are missing that this kind of work ever has.
    };

    std::string file;   ///< From the top of what was asked for, and empty for the top itself.
    std::string reason; ///< A sentence.
    Kind kind = Loss;

    bool operator==(const Omission &) const = default;
};

[[nodiscard]] inline std::vector<Omission> lossesAmong(std::vector<Omission> omissions)
{
    std::erase_if(omissions, [](const Omission &omission) { return omission.kind != Omission::Loss; });
    return omissions;
}

[[nodiscard]] inline std::vector<Omission> remarksAmong(std::vector<Omission> omissions)
{
    std::erase_if(omissions, [](const Omission &omission) { return omission.kind == Omission::Loss; });
    return omissions;
}

} // namespace sandpiper
