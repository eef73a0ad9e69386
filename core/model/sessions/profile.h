#pragma once

#include "core/base/units.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace sandpiper {

/// A field that is nullopt means no limit. Swap is always held to the memory limit.
struct ResourceLimits
{
    static constexpr std::uint64_t minMemory = 6 * mebibyte; ///< Engines refuse less.
    static constexpr int maxProcesses = 4'194'304;           ///< The kernel's own limit.

    std::optional<std::uint64_t> memory;
    std::optional<double> cpus;
    std::optional<int> processes;

    /// Returns text such as "1 GiB of memory, 2 CPUs, any number of processes".
    [[nodiscard]] std::string text() const;

    bool operator==(const ResourceLimits &) const = default;
};

struct ProfileMount
{
    std::string source; ///< A folder on the host.
    std::string target;
    bool isWritable = false;

    bool operator==(const ProfileMount &) const = default;
};

struct NetworkAccess
{
    enum Kind {
        None,
        Allowlist,
        Ask, ///< Like Allowlist, but a connection to any other place waits for a person's answer.
        Open,
    };

    Kind kind = None;
    std::vector<std::string> allowlist;

    [[nodiscard]] bool hasAllowlist() const { return kind == Allowlist || kind == Ask; }

    /// Returns the kind's name in a profile's file: "none", "allowlist", "ask" or "open".
    [[nodiscard]] std::string_view kindName() const;
    [[nodiscard]] static std::optional<Kind> kindNamed(std::string_view name);

    bool operator==(const NetworkAccess &) const = default;
};

/// How a new sandbox is confined. The defaults here apply to whatever a profile's file leaves out.
struct Profile
{
    /// As the value of `user`, this means the account that Sandpiper runs under.
    static constexpr std::string_view hostUser = "host";

    std::string name;
    std::string description;

    ResourceLimits limits = {gibibyte, std::nullopt, 512};
    std::optional<int> cpuShares;

    std::string user; ///< If empty, the image's own.
    bool dropsCapabilities = false;
    std::vector<std::string> addedCapabilities; ///< Without "CAP_".
    bool blocksNewPrivileges = true;
    bool hasReadOnlyRoot = false;
    std::string ociRuntime;
    bool needsPinnedImage = false;
    NetworkAccess network;

    bool mountsProject = false; ///< The workspace is the git repository that the chosen folder is in, at its own path.
    std::vector<ProfileMount> mounts;
    std::map<std::string, std::uint64_t> memoryFolders; ///< With their sizes.
    std::map<std::string, std::string> environment;
    bool hasInit = true;
    bool removedOnStop = false;

    bool operator==(const Profile &) const = default;
};

} // namespace sandpiper
