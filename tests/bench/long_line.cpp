#include "tests/bench/long_line.h"

#include "core/base/units.h"
#include "core/transport/sockets.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace sandpiper::test {

LongLine::LongLine(int serverPort, Quality quality)
    : m_quality(quality)
{
    m_threads.spawn([this, serverPort] { accept(serverPort); });
}

LongLine::~LongLine()
{
    m_stop.request_stop();
}

void LongLine::accept(int serverPort)
{
    while (waitUntilReady(m_listener.socket.get(), POLLIN, {.stop = m_stop.get_token()})) {
        const auto client = std::make_shared<Descriptor>(
            accept4(m_listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        const int on = 1;
        setsockopt(client->get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
        const auto server = std::make_shared<Descriptor>(connectToPort("127.0.0.1", serverPort, AF_INET, {}).value());
        m_threads.spawn([this, client, server] { carry(client->get(), server->get()); });
        m_threads.spawn([this, client, server] { carry(server->get(), client->get()); });
    }
}

void LongLine::carry(int from, int to) const
{
    std::deque<std::pair<Deadline, std::string>> onTheWay;
    std::vector<char> buffer(m_quality.bytesPerSecond > 0 ? 4 * kibibyte : 256 * kibibyte);
    Deadline lineIsFree;
    for (bool isOpen = true; (isOpen || !onTheWay.empty()) && !m_stop.stop_requested();) {
        const Call untilDue{m_stop.get_token(), onTheWay.empty() ? Deadline::max() : onTheWay.front().first};
        const Result<size_t> count = readSome(isOpen ? from : -1, buffer, untilDue);
        if (count.value_or(0) > 0) {
            const std::chrono::duration<double> sending(m_quality.bytesPerSecond > 0 ? *count / m_quality.bytesPerSecond
                                                                                     : 0);
            lineIsFree = std::max(lineIsFree, Deadline::clock::now()) + std::chrono::ceil<Deadline::duration>(sending);
            onTheWay.emplace_back(lineIsFree + m_quality.roundTrip / 2, std::string(buffer.data(), *count));
        } else if (!failedWith(count, ErrorKind::TimedOut)) {
            isOpen = false;
        }
        for (; !onTheWay.empty() && onTheWay.front().first <= Deadline::clock::now(); onTheWay.pop_front())
            ignoreFailure(writeAll(to, onTheWay.front().second, {.stop = m_stop.get_token()}));
    }
    shutdown(to, SHUT_WR);
}

} // namespace sandpiper::test
