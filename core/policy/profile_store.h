#pragma once

#include "core/base/call.h"
#include "core/model/sessions/profile.h"

namespace sandpiper {

/// Stores the profiles that come with Sandpiper, and the user's own as one file each. A file overrides the built-in
/// profile of the same name. Making one does no I/O.
class ProfileStore
{
public:
    static constexpr std::string_view usualName = "standard";

    struct Entry
    {
        std::string name;
        Result<Profile> profile;
        bool isBuiltIn = false;
        bool hasFile = false;
    };

    explicit ProfileStore(const std::string &settingsFolder);

    /// Lists the profiles, with the built-in ones first. A profile whose file cannot be used is listed with its error.
    [[nodiscard]] std::vector<Entry> list() const;
    [[nodiscard]] Result<Profile> load(std::string_view name) const;

    /// Saves a profile. Fails as Conflict unless the stored one still equals `seen`, which is nullopt for a new
    /// profile.
    [[nodiscard]] Result<void> save(const Profile &profile, const std::optional<Profile> &seen, const Call &call) const;

    /// Deletes a profile's file. A built-in profile reverts to its original settings.
    [[nodiscard]] Result<void> remove(const std::string &name) const;

    [[nodiscard]] std::string fileOf(const std::string &name) const;

private:
    std::string m_folder;
};

/// Returns the profile in the JSON format of its file.
[[nodiscard]] std::string profileAsJson(const Profile &profile);
[[nodiscard]] Result<Profile> profileFromJson(const std::string &name, std::string_view text);

} // namespace sandpiper
