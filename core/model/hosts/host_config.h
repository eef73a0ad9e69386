#pragma once

#include "core/base/result.h"
#include "core/base/system/environment.h"

#include <map>
#include <string>
#include <vector>

namespace sandpiper {

/// The built-in host, which is always there.
constexpr std::string_view localHostName = "local";
constexpr std::string_view localHostTitle = "This computer";

/// The options that say where a host's token comes from. One that takes a token has exactly one of them.
namespace token_option {
inline const std::string variable = "token_env";
inline const std::string command = "token_command";
inline const std::string kept = "token_kept"; ///< "keychain:ID" or "file:ID".
inline const std::vector<std::string> all = {variable, command, kept};
} // namespace token_option

/// The option that names the SSH host from which the address is reached.
inline const std::string viaOption = "via";

/// The colours that a host can be marked with, so that production is not taken for anything else.
inline const std::vector<std::string> hostColours = {"red", "orange", "green", "blue", "purple"};

struct HostConfig
{
    std::string name;
    std::string url;
    bool readOnly = false;
    std::map<std::string, std::string> options; ///< Named by the host's kind. Never a secret.
    bool autoCheckpoints = false;               ///< Each session gets a checkpoint when it is first seen.
    std::string colour;                         ///< One of hostColours, or empty.

    /// Returns the option's value, or an empty string if it is not set.
    [[nodiscard]] std::string option(const std::string &key) const;

    /// Returns the part of the address before "://", in lower case.
    [[nodiscard]] std::string scheme() const;

    /// Returns the part of the address after "://".
    [[nodiscard]] std::string location() const;

    /// Returns the address, together with the machine from which it is reached.
    [[nodiscard]] std::string place() const;

    /// Returns the path of a data file that is keyed by place(), so that it does not depend on the host's name.
    [[nodiscard]] std::string dataFile(const Folders &folders, const std::string &subject) const;

    bool operator==(const HostConfig &) const = default;
};

/// A host that was found rather than saved.
struct FoundHost
{
    HostConfig config;
    std::string title;
    std::string source; ///< Where it was found: "DOCKER_HOST", "Docker context “work”".
};

struct HostOption
{
    std::string key;
    std::string label;
    std::string hint;
};

/// Describes one kind of host, with everything that a form needs to ask for it.
struct HostKind
{
    std::string title;
    std::string description;
    std::vector<std::string> schemes;
    std::string exampleUrl;
    std::vector<HostOption> options;
    bool takesToken = false;
};

/// Checks a host or session name. Its alphabet is small because names appear in addresses, URLs and file names.
[[nodiscard]] Result<void> checkName(std::string_view name);

[[nodiscard]] Result<void> checkColour(const std::string &colour);

} // namespace sandpiper
