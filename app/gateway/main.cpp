// sandpiper-gateway FOLDER DATA_FOLDER PROJECT HOST ID NAME open|allowlist|ask [ENTRY…]: one sandbox's way out. See
// core/gateway.

#include "core/base/text.h"
#include "core/gateway/connection_record.h"
#include "core/gateway/control.h"
#include "core/gateway/door.h"
#include "core/gateway/loopback_ports.h"
#include "core/store/journal.h"
#include "core/transport/descriptor_passing.h"
#include "core/transport/line_reader.h"

#include <array>
#include <cstdio>
#include <sys/resource.h>
#include <unistd.h>

using namespace sandpiper;
using namespace sandpiper::gateway;

namespace {

/// What the door hands over.
struct DoorSockets
{
    Descriptor lifeline;
    Descriptor listener;
    std::vector<Descriptor> spares;
};

/// Only the first connection is accepted, and it comes before anything of the agent's has run.
Result<DoorSockets> awaitDoor()
{
    const Descriptor socket(door::socketDescriptor);
    SP_TRY(waitUntilReady(socket.get(), POLLIN, Call().within(1min)));
    DoorSockets sockets{Descriptor(accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC))};
    sockets.listener = Descriptor(takeDescriptor(sockets.lifeline.get()));
    for (int count = 0; count < door::spareSockets; ++count)
        sockets.spares.emplace_back(takeDescriptor(sockets.lifeline.get()));
    return sockets;
}

/// Runs one sandbox's gateway, and keeps it in step with the sandbox's rules.
class Gateway
{
public:
    Gateway(const Settings &settings, const SessionInfo &session, DoorSockets sockets)
        : m_settings(settings)
        , m_journal(settings.dataFolder)
        , m_record(session)
        , m_judge(settings, session, std::bind_front(&Gateway::recordAnswer, this))
        , m_proxy(m_judge, UpstreamProxies(Environment::ofThisProcess()),
                  std::bind_front(&Gateway::recordConnection, this))
        , m_ports(m_proxy, std::move(sockets.spares))
        , m_lifeline(std::move(sockets.lifeline))
    {
        m_proxy.serve(std::move(sockets.listener));
    }

    /// Returns once the sandbox has ended.
    Result<void> run()
    {
        applyRules();
        SP_TRY(writeAll(m_lifeline.get(), "!", {}));
        while (true) {
            std::array watched = {pollfd{m_lifeline.get(), POLLIN, 0}, pollfd{door::controlDescriptor, POLLIN, 0}};
            SP_TRY(waitUntilReady(watched, {}));
            if (watched[0].revents)
                return {};
            const Descriptor client(accept4(door::controlDescriptor, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
            ignoreFailure(confirmChange(client));
        }
    }

private:
    /// Answers a client, as core/gateway/control.h describes.
    Result<void> confirmChange(const Descriptor &client)
    {
        const Call call = Call().within(10s);
        LineReader lines(
            [&client](std::span<char> buffer, const Call &reading) { return readSome(client.get(), buffer, reading); },
            mebibyte);
        const std::string line = lines.next(call).value_or(std::nullopt).value_or("");
        const std::optional<std::vector<BrokeredKey>> keys = keysIn(line);
        if (keys)
            m_proxy.broker(*keys);
        return writeAll(client.get(), keys ? std::string(keysTaken) : applyRules()[line], call);
    }

    /// Returns the problems with loopback ports, by place.
    std::map<std::string, std::string> applyRules()
    {
        const NetworkRules network = m_judge.rules().value_or(NetworkRules{.isCut = true});
        m_judge.rulesChanged(network);
        m_proxy.closeDenied(network);
        return m_ports.follow(network);
    }

    void recordAnswer(const ActivityEvent &answer)
    {
        ignoreFailure(m_journal.record(answer));
        applyRules();
        ignoreFailure(announceToProject(m_settings, {}));
    }

    void recordConnection(const Destination &destination, const Result<void> &outcome)
    {
        if (const std::optional<ActivityEvent> entry = m_record.entryFor(destination, outcome))
            ignoreFailure(m_journal.record(*entry));
    }

    Settings m_settings;
    Journal m_journal;
    ConnectionRecord m_record;
    ConnectionJudge m_judge;
    Proxy m_proxy;
    LoopbackPorts m_ports;
    Descriptor m_lifeline;
};

} // namespace

int main(int argc, char **argv)
{
    constexpr int firstEntry = 8;
    if (argc < firstEntry) {
        std::fputs("sandpiper-gateway is started by Sandpiper, beside a sandbox.\n", stderr);
        return 2;
    }
    // A core dump would put the keys on disk.
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    // The gateway outlives whoever started the sandbox.
    if (const pid_t child = fork(); child != 0)
        _exit(child < 0 ? 1 : 0);

    const NetworkAccess access{NetworkAccess::kindNamed(argv[7]).value_or(NetworkAccess::None),
                               {argv + firstEntry, argv + argc}};
    Result<DoorSockets> sockets = awaitDoor();
    if (!sockets)
        _exit(1);
    Gateway running({argv[1], argv[2], access, argv[3]}, {.host = argv[4], .id = argv[5], .name = argv[6]},
                    std::move(*sockets));
    // Connections are cut, not waited for.
    _exit(running.run() ? 0 : 1);
}
