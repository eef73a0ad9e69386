#pragma once

#include "core/model/sessions/network.h"

/// Where a sandbox finds its gateway. Sandboxes outlive upgrades, so the paths and the port never change.
namespace sandpiper::door {

constexpr const char *folder = "/.sandpiper-gateway";
constexpr const char *program = "/.sandpiper-gateway/door";
constexpr const char *socketFile = "/.sandpiper-gateway/socket";
constexpr int port = NetworkRules::gatewayPort;

/// The gateway inherits the socket that the door connects to as this descriptor, and the one that tells it of changed
/// rules as the next.
constexpr int socketDescriptor = 3;
constexpr int controlDescriptor = 4;

/// Only a program in the sandbox can make a socket in its network. So the door passes this many unbound ones after the
/// listener, and the gateway binds them whenever a port of this computer's loopback is allowed.
constexpr int spareSockets = 16;

} // namespace sandpiper::door
