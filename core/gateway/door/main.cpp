// sandpiper-door PROGRAM ARG…: the first thing to run in a sandbox that has a gateway.
//
// It listens on the sandbox's own loopback, hands that socket to the gateway outside, and becomes PROGRAM. The
// connection that it leaves open tells the gateway when the sandbox has ended.
//
// sandpiper-door --connect HOST PORT: joins its input and output to that place through the gateway, for ssh.

#include "core/gateway/door.h"
#include "core/gateway/door/tunnel.h"
#include "core/transport/descriptor_passing.h"

#include <cstdio>
#include <cstring>
#include <netinet/in.h>
#include <sys/un.h>
#include <unistd.h>

namespace {

using namespace sandpiper;

int listenOnLoopback()
{
    const sockaddr_in address{AF_INET, htons(door::port), {htonl(INADDR_LOOPBACK)}};
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool isBound = bind(listener, reinterpret_cast<const sockaddr *>(&address), sizeof(address)) == 0;
    return isBound && listen(listener, SOMAXCONN) == 0 ? listener : -1;
}

bool handToGateway(int listener)
{
    sockaddr_un address{.sun_family = AF_UNIX};
    std::strncpy(address.sun_path, door::socketFile, sizeof(address.sun_path) - 1);
    const int lifeline = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(lifeline, reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0)
        return false;
    if (!passDescriptor(lifeline, listener))
        return false;
    for (int count = 0; count < door::spareSockets; ++count) {
        if (!passDescriptor(lifeline, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)))
            return false;
    }
    // The first program may connect to an allowed port at once, so wait until the gateway listens there.
    char ready = 0;
    return read(lifeline, &ready, 1) == 1;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < 2) {
        std::fputs("sandpiper-door is started by Sandpiper, inside a sandbox.\n", stderr);
        return 2;
    }
    if (argc == 4 && std::strcmp(argv[1], "--connect") == 0)
        return door::tunnelTo(argv[2], argv[3]);
    if (const int listener = listenOnLoopback(); listener < 0 || !handToGateway(listener))
        std::fputs("This sandbox has no network: its gateway is not running. Stop it and start it with Sandpiper.\n",
                   stderr);
    execvp(argv[1], argv + 1);
    std::perror(argv[1]);
    return 127;
}
