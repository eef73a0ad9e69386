#include "core/gateway/loopback_ports.h"

#include "core/base/text.h"
#include "core/gateway/door.h"

#include <netinet/in.h>

namespace sandpiper::gateway {

LoopbackPorts::LoopbackPorts(Proxy &proxy, std::vector<Descriptor> spareSockets)
    : m_proxy(proxy)
    , m_spareSockets(std::move(spareSockets))
{}

std::map<std::string, std::string> LoopbackPorts::follow(const NetworkRules &network)
{
    const std::scoped_lock lock(m_mutex);
    std::map<std::string, std::string> problems;
    for (const std::string &place : network.allowedPlaces()) {
        const Result<Destination> destination = Destination::parse(place);
        if (!destination || destination->host != "127.0.0.1" || !destination->port
            || m_ports.contains(*destination->port))
            continue;
        if (const Result<void> listening = listenAt(*destination); !listening)
            problems[place] =
                "Programs in the sandbox can reach " + place + " only by using the proxy. " + listening.error().text();
    }
    return problems;
}

Result<void> LoopbackPorts::listenAt(const Destination &destination)
{
    if (m_spareSockets.empty())
        return fail(ErrorKind::TooLarge, "Only " + counted(door::spareSockets, "port") + " can answer directly.");
    const sockaddr_in address{AF_INET, htons(destination.port.value()), {htonl(INADDR_LOOPBACK)}};
    const int socket = m_spareSockets.back().get();
    if (bind(socket, reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0
        || listen(socket, SOMAXCONN) != 0)
        return failSystem("The gateway could not listen at that port in the sandbox", errno);
    m_proxy.forward(std::move(m_spareSockets.back()), destination);
    m_spareSockets.pop_back();
    m_ports.insert(destination.port.value());
    return {};
}

} // namespace sandpiper::gateway
