#pragma once

#include "core/model/sessions/profile.h"

#include <span>

namespace sandpiper {

/// One setting of a profile as text, the same in its file, in the form and on the command line.
struct ProfileField
{
    enum Kind {
        Text,
        Choice, ///< One of the words in its hint.
        Flag,   ///< "true" or "false".
        List,   ///< One item a line.
    };

    std::string_view key;
    std::string_view section;
    std::string_view label;
    std::string_view hint;
    Kind kind = Text;
    std::function<std::string(const Profile &)> get;

    /// Sets the field from text. An error says what is wrong, but not where.
    std::function<Result<void>(Profile &, std::string_view text)> set;
};

/// Returns the fields in the order in which the form shows them.
[[nodiscard]] std::span<const ProfileField> profileFields();

/// Sets a field by its key. The error names the setting.
[[nodiscard]] Result<void> setProfileField(Profile &profile, std::string_view key, std::string_view text);

/// Returns network access that allows these destinations, each written as a person would type it.
[[nodiscard]] Result<NetworkAccess> allowlistOf(const std::vector<std::string> &entries,
                                                NetworkAccess::Kind kind = NetworkAccess::Allowlist);

/// Refuses settings that are each fine, but contradict one another.
[[nodiscard]] Result<void> checkProfile(const Profile &profile);

} // namespace sandpiper
