#pragma once

#include "core/base/call.h"
#include "core/model/sessions/profile.h"

namespace sandpiper {

/// The profiles that come with Sandpiper, and the user's own as one file each. A file takes the place of a built-in
/// profile of its name. Making one does no I/O.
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

    /// The built-in ones first. One whose file cannot be used is listed with why.
    [[nodiscard]] std::vector<Entry> list() const;
    [[nodiscard]] Result<Profile> load(std::string_view name) const;

    /// Fails as Conflict unless what is stored under its name is still `seen`, or nothing for a new one.
    [[nodiscard]] Result<void> save(const Profile &profile, const std::optional<Profile> &seen, const Call &call) const;

    /// A built-in one goes back to how it came.
    [[nodiscard]] Result<void> remove(const std::string &name) const;

    [[nodiscard]] std::string fileOf(const std::string &name) const;

private:
    std::string m_folder;
};

/// As a profile's file has it.
[[nodiscard]] std::string profileAsJson(const Profile &profile);
[[nodiscard]] Result<Profile> profileFromJson(const std::string &name, std::string_view text);

} // namespace sandpiper
