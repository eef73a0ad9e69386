#pragma once

#include "core/base/call.h"

#include <string_view>

namespace sandpiper {

constexpr std::uint64_t kibibyte = 1024;
constexpr std::uint64_t mebibyte = 1024 * kibibyte;
constexpr std::uint64_t gibibyte = 1024 * mebibyte;

/// Reads "512m", "2 GiB", "1.5gb" or a count of bytes. Every unit is a power of 1024, as it is for container engines.
[[nodiscard]] Result<std::uint64_t> parseSize(std::string_view text);

/// Reads "90s", "10 min", "1.5h", "1h30m" or a count of seconds.
[[nodiscard]] Result<Milliseconds> parseDuration(std::string_view text);
/// Reads "50" or "12.5%".
[[nodiscard]] Result<double> parsePercent(std::string_view text);

/// Formats a size, such as "912 MiB" or "6.1 GiB".
[[nodiscard]] std::string formatSize(std::uint64_t bytes);

/// Formats an age in the largest whole unit: "48 s", "21 min", "3 h", "2 d".
[[nodiscard]] std::string formatAge(Milliseconds age);

/// Formats a countdown or a time limit, where rounding down to one unit would mislead: "48 s", "1 min 30 s", "1 h 59
/// min", "2 d". From ten of a unit on, what is left over is dropped.
[[nodiscard]] std::string formatDuration(Milliseconds duration);

/// Formats how long something took: "35 ms", "1.2 s", "4 min".
[[nodiscard]] std::string formatElapsed(Milliseconds elapsed);

} // namespace sandpiper
