#include "core/gate/port_forward.h"

#include "core/transport/sockets.h"

#include <fmt/format.h>

namespace sandpiper {

Result<std::shared_ptr<PortForward>> PortForward::open(std::shared_ptr<SessionHandle> session, int port,
                                                       std::optional<int> localPort)
{
    SP_TRY(session->allows(Ability::Ports));
    Result<LoopbackListener> listener = listenAtLoopbackPort(localPort.value_or(port));
    if (!listener && !localPort)
        listener = listenAtLoopbackPort(0);
    auto forward = std::make_shared<PortForward>();
    forward->m_port = port;
    SP_TRY(session->recorded(fmt::format("Forward port {} to this computer", port), [&]() -> Result<void> {
        auto [socket, number] = SP_TRY(std::move(listener));
        forward->m_listener = std::move(socket);
        forward->m_localPort = number;
        return {};
    }));
    forward->m_session = std::move(session);
    return forward;
}

Result<void> PortForward::serve(const std::function<void(const Error &)> &failed, const Call &call)
{
    const Descriptor listener = std::move(m_listener);
    Workers connections({.perLane = maxConnections});
    while (true) {
        const auto client = std::make_shared<Descriptor>(SP_TRY(acceptConnection(listener, call)));
        connections.post({}, [this, client, &failed, &call] {
            bool hasLeft = false;
            const auto input = [&client](std::span<char> buffer, const Call &reading) {
                return readSome(client->get(), buffer, reading);
            };
            const auto output = [&](std::string_view bytes) {
                Result<void> written = writeAll(client->get(), bytes, call);
                hasLeft = !written;
                return written;
            };
            const Result<void> relayed = m_session->relayPort(m_port, input, output, call);
            client->close();
            if (!relayed && !hasLeft && call.check())
                failed(relayed.error());
        });
    }
}

} // namespace sandpiper
