// sandpiper-gateway DATA_FOLDER HOST ID NAME open|allowlist [ENTRY…]: one sandbox's way out. See core/gateway.

#include "core/gateway/connection_record.h"
#include "core/gateway/door.h"
#include "core/gateway/proxy.h"
#include "core/store/journal.h"
#include "core/transport/descriptor_passing.h"

#include <cstdio>
#include <thread>
#include <unistd.h>

using namespace sandpiper;

namespace {

/// Only the first connection is accepted, and it comes before anything of the agent's has run.
Result<Descriptor> awaitDoor()
{
    const Descriptor socket(door::socketDescriptor);
    SP_TRY(waitUntilReady(socket.get(), POLLIN, Call().within(1min)));
    return Descriptor(accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

} // namespace

int main(int argc, char **argv)
{
    constexpr int firstEntry = 6;
    if (argc < firstEntry) {
        std::fputs("sandpiper-gateway is started by Sandpiper, beside a sandbox.\n", stderr);
        return 2;
    }
    // The gateway outlives whoever started the sandbox.
    if (const pid_t child = fork(); child != 0)
        _exit(child < 0 ? 1 : 0);

    Journal journal(argv[1]);
    ConnectionRecord record({.host = argv[2], .id = argv[3], .name = argv[4]});
    const NetworkAccess access{NetworkAccess::kindNamed(argv[5]).value_or(NetworkAccess::None),
                               {argv + firstEntry, argv + argc}};
    const Proxy proxy(access, [&](const Destination &destination, const Result<void> &outcome) {
        if (const std::optional<ActivityEvent> entry = record.entryFor(destination, outcome))
            ignoreFailure(journal.record(*entry));
    });

    const Result<Descriptor> lifeline = awaitDoor();
    if (!lifeline)
        _exit(1);
    const Descriptor listener(takeDescriptor(lifeline->get()));
    std::thread([&] { proxy.serve(listener); }).detach();
    ignoreFailure(waitUntilReady(lifeline->get(), POLLIN, {}));
    // Connections are cut, not waited for.
    _exit(0);
}
