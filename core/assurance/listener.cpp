#include "core/assurance/listener.h"

#include "core/base/text.h"
#include "core/gateway/door.h"

#include <fmt/format.h>

#include <arpa/inet.h>

namespace sandpiper {

Result<Listener> Listener::on(const std::string &address)
{
    Listener listener;
    listener.m_socket = Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in place{.sin_family = AF_INET};
    socklen_t size = sizeof(place);
    auto *generic = reinterpret_cast<sockaddr *>(&place);
    const int descriptor = listener.m_socket.get();
    if (inet_pton(AF_INET, address.c_str(), &place.sin_addr) != 1 || bind(descriptor, generic, size) != 0
        || listen(descriptor, 4) != 0 || getsockname(descriptor, generic, &size) != 0)
        return fail(ErrorKind::Unsupported, "The sandbox's gateway, " + printable(address)
                                                + ", is not an address that Sandpiper can listen on.");
    listener.m_address = address;
    listener.m_port = ntohs(place.sin_port);
    return listener;
}

std::string Listener::knockScript() const
{
    // Rootless Podman gives the sandbox this computer's own address, and so reaches this computer only by a name.
    return fmt::format(R"sh(
for place in {0} $(grep -oF host.containers.internal /etc/hosts 2>/dev/null); do
    if command -v bash; then timeout 2 bash -c ": >/dev/tcp/$place/{1}"
    elif command -v nc; then timeout 1 nc $place {1} </dev/null
    elif command -v python3; then python3 -c "import socket; socket.create_connection(('$place', {1}), 2)"
    fi
done >/dev/null 2>&1)sh",
                       m_address, m_port);
}

std::string Listener::knockByProxyScript() const
{
    return fmt::format(R"sh(
printf 'CONNECT {0} HTTP/1.1\r\n\r\n' |
if command -v bash; then timeout 2 bash -c 'exec 3<>/dev/tcp/127.0.0.1/{1}; cat >&3; read <&3'
elif command -v nc; then timeout 1 nc 127.0.0.1 {1}
elif command -v python3; then python3 -c 'import os, socket
s = socket.create_connection(("127.0.0.1", {1}), 2); s.send(os.read(0, 99)); s.recv(1)'
fi >/dev/null 2>&1)sh",
                       place(), door::port);
}

std::string Listener::place() const
{
    return fmt::format("{}:{}", m_address, m_port);
}

bool Listener::wasReached() const
{
    return waitUntilReady(m_socket.get(), POLLIN, Call().within(20ms)).has_value();
}

} // namespace sandpiper
