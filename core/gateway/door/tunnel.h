#pragma once

#include <string>

namespace sandpiper::door {

/// Joins standard input and output to a place through the gateway, as ssh's ProxyCommand does. Returns the exit status.
int tunnelTo(const std::string &host, const std::string &hostPort);

} // namespace sandpiper::door
