#pragma once

#include "core/store/tokens.h"

#include <optional>

namespace sandpiper::run {

/// Finds API keys by the names of their variables. keys.json says which command or keychain entry has one that is not
/// in the environment; it never holds a key itself. Making this object does no I/O.
class KeyStore
{
public:
    KeyStore(const Environment &environment, const std::string &settingsFolder);

    /// Returns whether the key's variable is set, or a source is stored for it.
    [[nodiscard]] Result<bool> has(const std::string &name) const;
    [[nodiscard]] Result<std::string> fetch(const std::string &name, const Call &call) const;

    /// Returns "keychain", or the command, for each stored source.
    [[nodiscard]] Result<std::map<std::string, std::string>> list() const;

    [[nodiscard]] Result<void> useCommand(const std::string &name, const std::string &command, const Call &call) const;
    [[nodiscard]] Result<void> keepInKeychain(const std::string &name, const std::string &secret,
                                              const Call &call) const;
    [[nodiscard]] Result<void> remove(const std::string &name, const Call &call) const;

private:
    /// Returns the source in the form that Tokens takes. It has no options if nothing is stored.
    [[nodiscard]] Result<HostConfig> sourceOf(const std::string &name) const;
    [[nodiscard]] Result<void> replace(const std::string &name, const std::map<std::string, std::string> &options,
                                       const Call &call) const;

    Environment m_environment;
    Tokens m_tokens;
    std::string m_file;
};

} // namespace sandpiper::run
