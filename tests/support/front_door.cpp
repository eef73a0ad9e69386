#include "tests/support/front_door.h"

#include "core/base/text.h"
#include "core/base/threads/workers.h"

#include <QtGlobal>
#include <fmt/format.h>

#include <algorithm>
#include <arpa/inet.h>
#include <array>
#include <sys/socket.h>

namespace sandpiper::test {
namespace {

sockaddr_in loopbackAt(int port)
{
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// Empty if the client left first.
std::string readRequest(int client, const Call &call)
{
    std::string request;
    std::array<char, 16384> buffer;
    while (const size_t count = readSome(client, buffer, call).value_or(0)) {
        request.append(buffer.data(), count);
        const size_t headEnd = request.find("\r\n\r\n");
        const size_t field = request.find("Content-Length: ");
        const size_t length = field < headEnd ? std::stoul(request.substr(field + 16, 20)) : 0;
        if (headEnd != std::string::npos && request.size() >= headEnd + 4 + length)
            return request;
    }
    return {};
}

} // namespace

Listener listenOnLoopback(int port)
{
    Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int reuses = port != 0 ? 1 : 0;
    setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof(reuses));
    sockaddr_in address = loopbackAt(port);
    socklen_t size = sizeof(address);
    auto *plain = reinterpret_cast<sockaddr *>(&address);
    if (bind(socket.get(), plain, size) != 0 || listen(socket.get(), 64) != 0
        || getsockname(socket.get(), plain, &size) != 0)
        qFatal("Could not listen on the loopback");
    return {std::move(socket), ntohs(address.sin_port)};
}

FrontDoor::FrontDoor(int servicePort, std::string prefix)
    : m_servicePort(servicePort)
    , m_prefix(std::move(prefix))
    , m_listener(listenOnLoopback())
    , m_thread([this](const std::stop_token &stop) {
        const Call call{.stop = stop};
        Workers connections;
        while (waitUntilReady(m_listener.socket.get(), POLLIN, call)) {
            const int client = accept4(m_listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
            connections.spawn([this, client, call] { serve(Descriptor(client), call); });
        }
    })
{}

std::string FrontDoor::url() const
{
    return fmt::format("http://127.0.0.1:{}{}", port(), m_prefix);
}

void FrontDoor::answer(const std::string &part, const std::string &raw)
{
    const std::scoped_lock lock(m_mutex);
    m_answers[part] = raw;
}

void FrontDoor::passEverything()
{
    const std::scoped_lock lock(m_mutex);
    m_answers.clear();
}

std::string FrontDoor::reply(int status, const std::string &body, const std::string &headers)
{
    return fmt::format("HTTP/1.1 {} X\r\nConnection: close\r\n{}Content-Length: {}\r\n\r\n{}", status, headers,
                       body.size(), body);
}

std::vector<std::string> FrontDoor::requests(const std::string &part) const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<std::string> fitting;
    std::ranges::copy_if(m_requests, std::back_inserter(fitting),
                         [&](const std::string &one) { return contains(one, part); });
    return fitting;
}

void FrontDoor::forgetRequests()
{
    const std::scoped_lock lock(m_mutex);
    m_requests.clear();
}

void FrontDoor::serve(const Descriptor &client, const Call &call)
{
    std::string request = readRequest(client.get(), call);
    if (request.empty())
        return;
    const std::string line = request.substr(0, request.find('\r'));
    std::optional<std::string> canned;
    {
        const std::scoped_lock lock(m_mutex);
        m_requests.push_back(request);
        for (const auto &[part, raw] : m_answers) {
            if (contains(line, part))
                canned = raw;
        }
    }

    // A forward proxy is given the whole address.
    const std::vector<std::string> words = split(line, ' ');
    const std::string target = words.at(1).substr(words.at(1).starts_with("http://") ? words.at(1).find('/', 7) : 0);
    if (!canned && !target.starts_with(m_prefix + "/"))
        canned = reply(404, "<html>Not here</html>");
    std::array<char, 16384> buffer;
    if (canned) {
        ignoreFailure(writeAll(client.get(), *canned, call));
        if (canned->empty())
            ignoreFailure(readSome(client.get(), buffer, call));
        return;
    }

    const Descriptor service(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = loopbackAt(m_servicePort);
    if (connect(service.get(), reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0) {
        ignoreFailure(writeAll(client.get(), reply(502, "<html>Bad Gateway</html>"), call));
        return;
    }
    request.replace(0, line.size(),
                    fmt::format("{} {} HTTP/1.1\r\nConnection: close", words[0], target.substr(m_prefix.size())));
    ignoreFailure(writeAll(service.get(), request, call));
    while (const size_t count = readSome(service.get(), buffer, call).value_or(0))
        ignoreFailure(writeAll(client.get(), {buffer.data(), count}, call));
}

} // namespace sandpiper::test
