#pragma once

#include "core/backends/sandboxd/client.h"
#include "core/model/hosts/capacity.h"
#include "core/model/hosts/policy.h"

#include <set>

namespace sandpiper::sandboxd {

/// What a sandboxd is like. No route gives its release, so its abilities are read from its list of routes.
struct ServerInfo
{
    std::set<std::string> routes;
    Capacity capacity;
    ServicePolicy policy; ///< Empty with a session's token, which may not read it. The rest is then as is usual.
    std::string workDir = "/workspace";
    bool nativeReads = false;
    bool nativeWrites = false;
    bool isOperator = false;                ///< The token is the one that answers approvals.
    std::optional<Error> workspacesProblem; ///< Why it is not known whether workspaces are kept.

    /// Asks only what changes nothing.
    [[nodiscard]] static Result<ServerInfo> learn(Client &client, bool hasServiceToken, const Call &call);

    /// By what follows the session's id: "run", "files/read".
    [[nodiscard]] bool hasSessionRoute(const std::string &name) const;
    [[nodiscard]] bool hasWorkspaceRoute(const std::string &name) const;

    /// The newer dialect, which wins where a service has both.
    [[nodiscard]] bool speaksRun() const { return hasSessionRoute("run"); }

    /// Whether the service is `sandpiperctl serve` rather than the Python sandboxd.
    [[nodiscard]] bool isSandpipers() const { return hasSessionRoute("exact/list"); }

    /// Sandpiper's own service judges each call by its rules, unless the operator makes it.
    [[nodiscard]] bool isUnderRules() const { return isSandpipers() && !isOperator; }

    [[nodiscard]] bool showsWorkspaces() const { return policy.keepsWorkspaces && hasWorkspaceRoute("ls"); }
    [[nodiscard]] std::optional<Milliseconds> duration(std::string_view setting) const;
    [[nodiscard]] std::uint64_t maxReadBytes() const;
};

} // namespace sandpiper::sandboxd
