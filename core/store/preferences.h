#pragma once

#include "core/model/alert.h"

#include <set>

namespace sandpiper {

/// What the operator has chosen for all of Sandpiper, in preferences.json.
struct Preferences
{
    static constexpr std::array<std::string_view, 3> themes = {"desktop", "light", "dark"};

    size_t theme = 0; ///< Its place among those.
    std::set<Alert::Kind> mutedAlerts;
    std::optional<std::chrono::days> keepsActivityFor; ///< Nothing means for ever.

    bool operator==(const Preferences &) const = default;
};

[[nodiscard]] Result<Preferences> loadPreferences(const std::string &settingsFolder);

/// A file that cannot be read is not written over.
[[nodiscard]] Result<void> savePreferences(const std::string &settingsFolder, const Preferences &preferences,
                                           const Call &call);

/// A number of days, or "for ever" or nothing for no limit.
[[nodiscard]] Result<std::optional<std::chrono::days>> parseRetention(std::string_view text);

} // namespace sandpiper
