#pragma once

#include "core/base/units.h"
#include "core/model/alert.h"
#include "core/store/alert_thresholds.h"

#include <map>
#include <set>

namespace sandpiper {

/// The operator's application-wide preferences, stored in preferences.json.
struct Preferences
{
    static constexpr std::array<std::string_view, 3> themes = {"desktop", "light", "dark"};

    size_t theme = 0; ///< Its place among those.
    std::set<Alert::Kind> mutedAlerts;
    std::optional<std::chrono::days> keepsActivityFor; ///< If nullopt, activity is kept for ever.
    bool recordsInBackground = true;
    std::uint64_t diskBudget =
        2 * gibibyte; ///< Half is for the journal's bulky parts, and half for automatic checkpoints.
    std::vector<ThresholdRule> thresholds;
    std::map<std::string, std::string> savedFilters; ///< By name, in lower case.

    bool operator==(const Preferences &) const = default;
};

[[nodiscard]] Result<Preferences> loadPreferences(const std::string &settingsFolder);

/// Changes some preferences, and keeps what another process has saved of the others. A file that cannot be read is not
/// overwritten.
[[nodiscard]] Result<void> editPreferences(const std::string &settingsFolder,
                                           const std::function<Result<void>(Preferences &)> &change, const Call &call);
/// Works like editPreferences(), but replaces them all.
[[nodiscard]] Result<void> savePreferences(const std::string &settingsFolder, const Preferences &preferences,
                                           const Call &call);

/// Parses a number of days. "for ever" and empty text mean no limit.
[[nodiscard]] Result<std::optional<std::chrono::days>> parseRetention(std::string_view text);

/// Parses a size. Empty text means the default.
[[nodiscard]] Result<std::uint64_t> parseDiskBudget(std::string_view text);

} // namespace sandpiper
