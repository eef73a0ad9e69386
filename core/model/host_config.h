#pragma once

#include "core/base/result.h"

#include <map>
#include <string>
#include <vector>

namespace sandpiper {

/// The built-in host, which is always there.
constexpr std::string_view localHostName = "local";
constexpr std::string_view localHostTitle = "This computer";

struct HostConfig
{
    std::string name;
    std::string url;
    bool readOnly = false;
    std::map<std::string, std::string> options; ///< Named by the host's kind. Never a secret.

    /// Empty if it is not set.
    [[nodiscard]] std::string option(const std::string &key) const;

    /// What comes before "://", in lower case.
    [[nodiscard]] std::string scheme() const;

    /// What comes after "://".
    [[nodiscard]] std::string location() const;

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

/// What a form needs to know to ask for a host of one kind.
struct HostKind
{
    std::string title;
    std::string description;
    std::vector<std::string> schemes;
    std::string exampleUrl;
    std::vector<HostOption> options;
};

/// Host and session names appear in addresses, URLs and file names, so both keep to a small alphabet.
[[nodiscard]] Result<void> checkName(std::string_view name);

} // namespace sandpiper
