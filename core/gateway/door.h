#pragma once

/// Where a sandbox finds its gateway. Sandboxes outlive upgrades, so none of this changes.
namespace sandpiper::door {

constexpr const char *folder = "/.sandpiper-gateway";
constexpr const char *program = "/.sandpiper-gateway/door";
constexpr const char *socketFile = "/.sandpiper-gateway/socket";
constexpr int port = 3128;

/// The gateway inherits the socket that the door connects to as this descriptor.
constexpr int socketDescriptor = 3;

} // namespace sandpiper::door
