#include "core/gateway/door/tunnel.h"

#include "core/gateway/door.h"

#include <array>
#include <csignal>
#include <cstdio>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

namespace sandpiper::door {
namespace {

bool writeWhole(int to, std::string_view bytes)
{
    while (!bytes.empty()) {
        const ssize_t count = write(to, bytes.data(), bytes.size());
        if (count < 0)
            return false;
        bytes.remove_prefix(count);
    }
    return true;
}

void copyUntilEnd(int from, int to)
{
    std::array<char, 65'536> buffer;
    ssize_t count = 0;
    while ((count = read(from, buffer.data(), buffer.size())) > 0
           && writeWhole(to, {buffer.data(), static_cast<size_t>(count)}))
        continue;
}

/// Reads a byte at a time, since the server's own first words may follow at once.
std::string readAnswer(int gateway)
{
    std::string head;
    for (char byte = 0; !head.ends_with("\r\n\r\n") && read(gateway, &byte, 1) == 1;)
        head += byte;
    return head;
}

} // namespace

int tunnelTo(const std::string &host, const std::string &hostPort)
{
    const std::string place = (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + hostPort;
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    const int gateway = socket(AF_INET, SOCK_STREAM, 0);
    const int on = 1;
    setsockopt(gateway, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    if (connect(gateway, reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0
        || !writeWhole(gateway, "CONNECT " + place + " HTTP/1.1\r\n\r\n")) {
        std::perror("Sandpiper's gateway");
        return 1;
    }
    if (!readAnswer(gateway).starts_with("HTTP/1.1 200 ")) {
        copyUntilEnd(gateway, STDERR_FILENO);
        return 1;
    }

    const pid_t sender = fork();
    if (sender < 0) {
        std::perror("sandpiper-door");
        return 1;
    }
    if (sender == 0) {
        close(STDOUT_FILENO);
        copyUntilEnd(STDIN_FILENO, gateway);
        shutdown(gateway, SHUT_WR);
        return 0;
    }
    copyUntilEnd(gateway, STDOUT_FILENO);
    kill(sender, SIGKILL);
    return 0;
}

} // namespace sandpiper::door
