#include "tests/support/fault_proxy.h"

#include "core/base/formats/json.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/line_reader.h"
#include "core/transport/sockets.h"

#include <QtGlobal>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <random>
#include <sys/socket.h>

namespace sandpiper::test {
namespace {

using Piece = std::array<char, 64 * kibibyte>;

template <typename Value>
void setSocketOption(int socket, int level, int option, Value value)
{
    setsockopt(socket, level, option, &value, sizeof(value));
}

void swapSomeTypes(Json &value, std::mt19937 &random)
{
    static const Json strangers = Json::parse("[null, true, -1, 1e308, 18446744073709551615, \"\", [[]], {\"\": []}]");
    if (random() % 8 == 0) {
        value = strangers.at(random() % strangers.size());
    } else if (value.is_structured()) {
        for (Json &part : value)
            swapSomeTypes(part, random);
    }
}

/// Asks in HTTP/1.0, whose answers have no chunks to unpick.
Result<void> answerWithWrongTypes(int client, int server, unsigned seed, const Call &call)
{
    Piece piece;
    std::string request(piece.data(), SP_TRY(readSome(client, piece, call)));
    if (const size_t version = request.find(" HTTP/1.1\r\n"); version != std::string::npos)
        request.replace(version, 9, " HTTP/1.0");
    SP_TRY(writeAll(server, request, call));

    bool hasEnded = false;
    const auto readEndingLastLine = [&](std::span<char> buffer, const Call &reading) -> Result<size_t> {
        const size_t count = hasEnded ? 0 : SP_TRY(readSome(server, buffer, reading));
        if (count > 0 || std::exchange(hasEnded, true))
            return count;
        buffer[0] = '\n';
        return 1;
    };
    LineReader lines(readEndingLastLine, 64 * mebibyte);
    std::mt19937 random(seed);
    while (std::optional<std::string> line = SP_TRY(lines.next(call))) {
        if (Result<Json> value = parseJson(*line)) {
            swapSomeTypes(*value, random);
            line = toJsonText(*value);
        }
        if (!lowercase(*line).starts_with("content-length:"))
            SP_TRY(writeAll(client, *line + "\n", call));
    }
    return {};
}

Result<void> answerWithoutEnd(int client, const Call &call)
{
    SP_TRY(writeAll(client, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n[\"", call));
    const std::string filler(mebibyte, 'x');
    while (true)
        SP_TRY(writeAll(client, filler, call));
}

} // namespace

FaultProxy::FaultProxy(std::string server)
    : m_server(std::move(server))
    , m_port(listenOnLoopback().port)
{
    listenAgain();
}

FaultProxy::~FaultProxy()
{
    inject(Fault::Refused);
}

void FaultProxy::inject(Fault fault)
{
    if (fault == Fault::Refused)
        m_listening = {};
    else if (!m_listening.joinable())
        listenAgain();

    const std::scoped_lock lock(m_mutex);
    m_fault = fault;
    if (fault != Fault::Silent && fault != Fault::LostAnswer)
        std::exchange(m_breakOff, {}).request_stop();
}

void FaultProxy::listenAgain()
{
    m_listening = std::jthread([this, socket = listenOnLoopback(m_port).socket](const std::stop_token &stop) {
        while (waitUntilReady(socket.get(), POLLIN, {.stop = stop})) {
            const int client = accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
            const std::scoped_lock lock(m_mutex);
            m_relays.spawn([this, client, call = Call{m_breakOff.get_token()}] { relay(Descriptor(client), call); });
        }
    });
}

Result<Descriptor> FaultProxy::connectToServer(const Call &call) const
{
    if (m_server.starts_with("unix://"))
        return connectToSocket(m_server.substr(m_server.find("//") + 2));
    return connectToPort("127.0.0.1", std::stoi(m_server.substr(m_server.rfind(':') + 1)), AF_INET, call);
}

void FaultProxy::relay(const Descriptor &client, const Call &call)
{
    setSocketOption(client.get(), IPPROTO_TCP, TCP_NODELAY, 1);
    const Result<void> ended = connectToServer(call).and_then([&](const Descriptor &server) -> Result<void> {
        switch (m_fault) {
        case Fault::Reset:
            return fail(ErrorKind::Failed, {});
        case Fault::Oversized:
            return answerWithoutEnd(client.get(), call);
        case Fault::WrongTypes:
            return answerWithWrongTypes(client.get(), server.get(), ++m_connections, call);
        default:
            return carry(client.get(), server.get(), call);
        }
    });
    // Closing it then sends a reset.
    if (!ended)
        setSocketOption(client.get(), SOL_SOCKET, SO_LINGER, linger{1, 0});
}

Result<void> FaultProxy::carry(int client, int server, const Call &call)
{
    Piece piece;
    bool losesAnswer = false;
    std::array ends = {pollfd{client, POLLIN, 0}, pollfd{server, POLLIN, 0}};
    while (true) {
        SP_TRY(waitUntilReady(ends, call));
        const bool isRequest = ends[0].revents != 0;
        std::string bytes(piece.data(), SP_TRY(readSome(isRequest ? client : server, piece, call)));
        const Fault fault = m_fault;
        if (fault == Fault::Silent) {
            ends[isRequest ? 0 : 1].fd = bytes.empty() ? -1 : ends[isRequest ? 0 : 1].fd;
        } else if (isRequest && bytes.empty()) {
            shutdown(server, SHUT_WR);
            ends[0].fd = -1;
        } else if (isRequest) {
            losesAnswer |= fault == Fault::LostAnswer && (bytes.starts_with("POST ") || bytes.starts_with("DELETE "));
            SP_TRY(writeAll(server, bytes, call));
        } else if (losesAnswer) {
            ++m_answersLost;
            return fail(ErrorKind::Failed, {});
        } else if (bytes.empty() || fault == Fault::CutShort) {
            return writeAll(client, bytes.substr(0, bytes.size() / 2), call);
        } else {
            bytes[bytes.size() / 2] ^= fault == Fault::Corrupted ? 1 : 0;
            const size_t step = fault == Fault::Trickle ? 1 : bytes.size();
            for (size_t start = 0; start < bytes.size(); start += step) {
                SP_TRY(writeAll(client, bytes.substr(start, step), call));
                // Or the bytes would be together again by the time they are read. Headers are at the start.
                if (fault == Fault::Trickle && start < 8)
                    std::this_thread::sleep_for(1ms);
            }
        }
    }
}

} // namespace sandpiper::test
