#pragma once

#include "core/service/parts.h"
#include "core/service/wire.h"

namespace sandpiper::service {

/// A request that has been authorised.
struct Exchange
{
    Parts &parts;
    WebRequest &request;
    Caller caller = Caller::Anonymous;
    std::map<std::string, std::string> named; ///< What stood for each {name} in the route.

    [[nodiscard]] const std::string &sessionId() const { return named.at("session_id"); }

    /// Returns a call for work that should finish even if the client disconnects.
    [[nodiscard]] Call lasting() const { return {.stop = parts.stopping}; }

    /// Returns a context that records the guard's decisions in this computer's journal.
    [[nodiscard]] GuardContext context(const std::string &id) const;
};

/// Returns the guard for a caller, or null for the operator and while the rules allow everything.
[[nodiscard]] Guard *guardFor(Parts &parts, Caller caller);

enum class Access {
    Anyone,
    Session, ///< That session's token, or any below. The session must be open.
    Service,
    PolicyOwner, ///< The operator if there is such a token, and otherwise the service's.
    Operator,
};

struct Route
{
    enum class Body { Small, Large, File };

    std::string method;
    std::string path;
    Access access = Access::Operator;
    Lane lane = Lane::Control;
    Result<WebReply> (*handle)(const Exchange &) = nullptr;
    Body body = Body::Small;
};

using Routes = std::vector<Route>;

[[nodiscard]] Routes sessionRoutes();
[[nodiscard]] Routes commandRoutes();
[[nodiscard]] Routes nativeFileRoutes();
[[nodiscard]] Routes olderFileRoutes();
[[nodiscard]] Routes exactFileRoutes();
[[nodiscard]] Routes workspaceRoutes();
[[nodiscard]] Routes operatorRoutes();
[[nodiscard]] Routes streamRoutes();

/// Finds a request's route and checks its token.
[[nodiscard]] Admission admit(Parts &parts, const WebRequest &head);

/// Returns every route's path, once and in order.
[[nodiscard]] std::vector<std::string> endpoints();

} // namespace sandpiper::service
