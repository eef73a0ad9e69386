#pragma once

#include "core/model/hosts/host_identity.h"
#include "core/transport/http/http.h"

namespace sandpiper {

/// Returns as much of a host's identity as its address proves. `part` tells apart the hosts that share an address.
[[nodiscard]] inline HostIdentity identityAt(const WebAddress &address, const std::string &part = {})
{
    HostIdentity identity;
    const std::string place = std::to_string(address.port) + address.prefix + " " + part;
    // Without a certificate, an address may mean another machine on each network.
    if (address.isLoopback)
        identity.addLocalMark(place);
    else if (address.isSecure)
        identity.addMark(address.host + ":" + place);
    return identity;
}

} // namespace sandpiper
