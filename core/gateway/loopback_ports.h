#pragma once

#include "core/gateway/proxy.h"

#include <set>

namespace sandpiper::gateway {

/// Makes each allowed port of this computer's 127.0.0.1 answer at the same address in the sandbox, where programs
/// would not think of using a proxy. Safe to use from any thread.
class LoopbackPorts
{
public:
    /// `spareSockets` are unbound, and belong to the sandbox's network.
    LoopbackPorts(Proxy &proxy, std::vector<Descriptor> spareSockets);

    /// Listens at every allowed port that is new, and returns a problem for each place where it cannot. A port that is
    /// denied later stays taken, and its connections are refused.
    std::map<std::string, std::string> follow(const NetworkRules &network);

private:
    [[nodiscard]] Result<void> listenAt(const Destination &destination);

    Proxy &m_proxy;
    std::mutex m_mutex;
    std::vector<Descriptor> m_spareSockets;
    std::set<int> m_ports;
};

} // namespace sandpiper::gateway
