#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sandpiper {

/// A moment on the calendar, to the millisecond.
using Timestamp = std::chrono::sys_time<std::chrono::milliseconds>;

[[nodiscard]] Timestamp now();
[[nodiscard]] Timestamp fromEpochMilliseconds(std::int64_t milliseconds);
[[nodiscard]] std::int64_t epochMilliseconds(Timestamp time);

/// Converts Unix time. Returns nullopt outside the years 1970 to 9999, where a forged file time may lie.
[[nodiscard]] std::optional<Timestamp> fromEpochSeconds(std::int64_t seconds);

/// Reads RFC 3339. Returns nullopt for times before 1970, which servers use for "never".
[[nodiscard]] std::optional<Timestamp> parseTimestamp(std::string_view text);

/// Formats a time as RFC 3339 in UTC: "2026-03-01T09:12:00.000Z".
[[nodiscard]] std::string formatUtc(Timestamp time);

/// Formats a time in the local time zone: "2026-03-01 10:12:00".
[[nodiscard]] std::string formatLocal(Timestamp time);

} // namespace sandpiper
