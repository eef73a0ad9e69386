#pragma once

#include "core/backends/sandboxd/client.h"
#include "core/model/hosts/capacity.h"
#include "core/model/hosts/policy.h"

#include <set>

namespace sandpiper::sandboxd {

/// Describes a sandboxd server. No route gives its release, so its abilities are read from its list of routes.
struct ServerInfo
{
    std::set<std::string> routes;
    Capacity capacity;
    ServicePolicy policy; ///< Empty with a session's token, which may not read it. The other fields then have defaults.
    std::string workDir = "/workspace";
    bool nativeReads = false;
    bool nativeWrites = false;
    bool isOperator = false;                ///< The token is the one that answers approvals.
    std::optional<Error> workspacesProblem; ///< Why it is not known whether workspaces are kept.

    /// Queries the server, using only requests that change nothing.
    [[nodiscard]] static Result<ServerInfo> learn(Client &client, bool hasServiceToken, const Call &call);

    /// Returns whether the service has a session route, named by what follows the session's id: "run", "files/read".
    [[nodiscard]] bool hasSessionRoute(const std::string &name) const;
    [[nodiscard]] bool hasWorkspaceRoute(const std::string &name) const;

    /// Returns whether the service speaks the newer dialect, which is preferred if it has both.
    [[nodiscard]] bool speaksRun() const { return hasSessionRoute("run"); }

    /// Returns whether the service is `sandpiperctl serve` rather than the Python sandboxd.
    [[nodiscard]] bool isSandpipers() const { return hasSessionRoute("exact/list"); }

    /// Returns whether calls are subject to rules. Sandpiper's own service checks every call except the operator's.
    [[nodiscard]] bool isUnderRules() const { return isSandpipers() && !isOperator; }

    [[nodiscard]] bool showsWorkspaces() const { return policy.keepsWorkspaces && hasWorkspaceRoute("ls"); }
    [[nodiscard]] std::optional<Milliseconds> duration(std::string_view setting) const;
    [[nodiscard]] std::uint64_t maxReadBytes() const;
};

} // namespace sandpiper::sandboxd
