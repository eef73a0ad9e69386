#pragma once

#include "core/base/call.h"
#include "core/base/system/environment.h"
#include "core/model/hosts/host_config.h"

namespace sandpiper {

enum class TokenPlace { Keychain, File };

/// A token that the operator has just typed, and where they allow it to be kept.
struct NewToken
{
    std::string text;
    TokenPlace place = TokenPlace::Keychain;
};

/// Fetches hosts' tokens from where their options say, and keeps those that were typed. A kept token is tied to the
/// address that it was given for. No error quotes one, and none is put on a command line.
class Tokens
{
public:
    /// If this is set, a locked keychain stays locked, because nobody is there to be asked.
    static constexpr const char *noPromptsVariable = "SANDPIPER_NO_PROMPTS";

    Tokens(Environment environment, const std::string &settingsFolder);

    [[nodiscard]] Result<std::string> fetch(const HostConfig &host, const Call &call) const;

    /// Stores a token, and returns the value for token_option::kept. Fails as Unsupported if the keychain is asked for
    /// and there is none.
    [[nodiscard]] Result<std::string> keep(const std::string &url, const NewToken &token, const Call &call) const;

    /// Erases the host's token, if it has a kept one.
    [[nodiscard]] Result<void> erase(const HostConfig &host, const Call &call) const;

    [[nodiscard]] const std::string &file() const { return m_file; }

    /// Returns the token without surrounding white space. Refuses a token that could not go into a header.
    [[nodiscard]] static Result<std::string> checked(std::string_view token, const std::string &source);

private:
    [[nodiscard]] Result<std::string> fetchByCommand(const std::string &command, const Call &call) const;
    [[nodiscard]] Result<std::string> fetchKept(const HostConfig &host, const Call &call) const;
    [[nodiscard]] Result<std::string> askKeychain(std::vector<std::string> words, std::string_view input,
                                                  const Call &call) const;

    Environment m_environment;
    std::string m_file;
};

} // namespace sandpiper
