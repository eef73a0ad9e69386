#include "tests/support/canned_server.h"

#include "core/base/text.h"

#include <QtGlobal>

#include <array>
#include <sys/socket.h>
#include <sys/un.h>

namespace sandpiper::test {

CannedServer::CannedServer(const std::string &socket, std::map<std::string, std::string> answers)
    : m_answers(std::move(answers))
    , m_socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0))
{
    sockaddr_un address{.sun_family = AF_UNIX};
    socket.copy(address.sun_path, sizeof(address.sun_path) - 1);
    if (bind(m_socket.get(), reinterpret_cast<sockaddr *>(&address), sizeof(address)) != 0
        || listen(m_socket.get(), 16) != 0)
        qFatal("Could not listen on %s", socket.c_str());

    m_thread = std::jthread([this](const std::stop_token &stop) {
        const Call call{.stop = stop};
        while (waitUntilReady(m_socket.get(), POLLIN, call))
            answer(Descriptor(accept4(m_socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)), call);
    });
}

std::string CannedServer::ok(const std::string &body)
{
    return "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

void CannedServer::switchAfter(std::string trigger, std::map<std::string, std::string> answers)
{
    const std::scoped_lock lock(m_mutex);
    m_trigger = std::move(trigger);
    m_laterAnswers = std::move(answers);
}

std::vector<std::string> CannedServer::requests() const
{
    const std::scoped_lock lock(m_mutex);
    return m_requests;
}

void CannedServer::answer(const Descriptor &connection, const Call &call)
{
    std::array<char, 16384> buffer;
    const std::string request(buffer.data(), readSome(connection.get(), buffer, call).value_or(0));
    const std::string line = request.substr(0, request.find('\r'));

    std::string chosen = "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
    size_t maxLength = 0;
    for (const auto &[key, text] : m_answers) {
        if (contains(line, key) && key.size() > maxLength) {
            chosen = text;
            maxLength = key.size();
        }
    }
    {
        const std::scoped_lock lock(m_mutex);
        m_requests.push_back(line);
        if (!m_trigger.empty() && contains(line, m_trigger))
            m_answers = m_laterAnswers;
    }
    ignoreFailure(writeAll(connection.get(), chosen, call));
}

} // namespace sandpiper::test
