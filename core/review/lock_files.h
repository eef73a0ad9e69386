#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sandpiper {

/// How the packages that a lock file names have changed. Each entry is such as "left-pad 1.3.0".
struct PackageChanges
{
    std::vector<std::string> added;
    std::vector<std::string> updated;
    std::vector<std::string> removed;
    std::vector<std::string> newSources; ///< Hosts that only the later version downloads from.

    /// Returns a few sentences that name the first of each.
    [[nodiscard]] std::string text() const;
};

[[nodiscard]] bool isLockFile(const std::string &file);

/// Returns nullopt if the file is no lock file, or names no package in a way that is known.
[[nodiscard]] std::optional<PackageChanges> packageChangesIn(const std::string &file, std::string_view before,
                                                             std::string_view after);

} // namespace sandpiper
