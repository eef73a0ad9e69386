#pragma once

#include "core/catalog/known_agents.h"

namespace sandpiper::run {

/// Copies of the user's settings for an agent, without credentials.
struct SettingsCopy
{
    static constexpr size_t maxFiles = 1000;

    /// A server of models that the settings choose instead of the agent's usual one.
    struct Provider
    {
        std::string url;
        std::string keyName; ///< Empty if it takes no key.
    };

    FileTexts files;
    std::vector<std::string> skipped;           ///< Files in folders that are not text, and whatever is past a limit.
    std::vector<std::string> notes;             ///< Sentences on what was not copied as it is.
    std::map<std::string, std::string> keyUrls; ///< Where the settings send the agent's usual keys, by their names.
    std::optional<Provider> provider;
};

[[nodiscard]] SettingsCopy copySettings(const KnownAgent &agent, const std::string &home);

/// Returns a settings file without the sections in `leftOut`, and without whatever looks like a credential by its name
/// or its form. The file's name tells its format.
[[nodiscard]] Result<std::string> withoutCredentials(const std::string &file, std::string_view bytes,
                                                     const std::vector<std::string> &leftOut);

} // namespace sandpiper::run
