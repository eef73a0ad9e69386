#include "core/base/descriptor.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/curl_transfer.h"

#include <fmt/format.h>

#include <sys/socket.h>

namespace sandpiper {
namespace {

constexpr size_t longestHead = 16 * kibibyte;

/// A connection that libcurl has made, TLS included, and that we then speak over ourselves.
class CurlStream final : public ByteStream
{
public:
    explicit CurlStream(const HttpEndpoint &endpoint)
        : m_transfer(endpoint, "/", std::make_shared<CurlPool>())
    {}

    Result<void> connect(const Call &call)
    {
        curl_easy_setopt(m_transfer.handle(), CURLOPT_CONNECT_ONLY, 1L);
        curl_easy_setopt(m_transfer.handle(), CURLOPT_HTTPPROXYTUNNEL, 1L);
        SP_TRY(m_transfer.runUntil([] { return false; }, call));
        SP_TRY(m_transfer.outcome());
        curl_easy_getinfo(m_transfer.handle(), CURLINFO_ACTIVESOCKET, &m_socket);
        return {};
    }

    /// Reads up to the blank line, and keeps what came after it for read().
    Result<std::string> readHead(const Call &call)
    {
        std::string bytes;
        std::array<char, 4 * kibibyte> buffer;
        while (!contains(bytes, "\r\n\r\n")) {
            const size_t count = SP_TRY(read(buffer, call));
            if (count == 0 || bytes.size() > longestHead)
                return m_transfer.failure(CURLE_WEIRD_SERVER_REPLY);
            bytes.append(buffer.data(), count);
        }
        const size_t end = bytes.find("\r\n\r\n");
        m_early = bytes.substr(end + 4);
        return bytes.substr(0, end);
    }

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        if (!m_early.empty()) {
            const size_t count = m_early.copy(buffer.data(), buffer.size());
            m_early.erase(0, count);
            return count;
        }
        const auto receive = [&](size_t *count) {
            return curl_easy_recv(m_transfer.handle(), buffer.data(), buffer.size(), count);
        };
        return whenReady(POLLIN, receive, call);
    }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        const auto send = [&](size_t *count) {
            return curl_easy_send(m_transfer.handle(), bytes.data(), bytes.size(), count);
        };
        while (!bytes.empty()) {
            const size_t sent = SP_TRY(whenReady(POLLOUT, send, call));
            bytes.remove_prefix(sent);
        }
        return {};
    }

    void closeWriting() override { shutdown(m_socket, SHUT_WR); }

private:
    /// The handle belongs to one thread at a time, but no thread holds it while it waits.
    Result<size_t> whenReady(short event, const std::function<CURLcode(size_t *)> &attempt, const Call &call)
    {
        while (true) {
            SP_TRY(call.check());
            std::unique_lock lock(m_mutex);
            size_t count = 0;
            const CURLcode code = attempt(&count);
            if (code == CURLE_OK)
                return count;
            if (code != CURLE_AGAIN)
                return m_transfer.failure(code);
            lock.unlock();
            SP_TRY(waitUntilReady(m_socket, event, call));
        }
    }

    std::mutex m_mutex;
    CurlTransfer m_transfer;
    curl_socket_t m_socket = CURL_SOCKET_BAD;
    std::string m_early;
};

} // namespace

Result<HttpUpgrade> HttpClient::upgrade(const HttpRequest &request, const Call &call, const std::string &protocol) const
{
    auto stream = std::make_unique<CurlStream>(m_endpoint);
    SP_TRY(stream->connect(call));

    const std::string authority = m_endpoint.origin.substr(m_endpoint.origin.find("://") + 3);
    std::vector<std::string> lines = {fmt::format("{} {} HTTP/1.1", request.method, request.target),
                                      "Host: " + authority, "Connection: Upgrade", "Upgrade: " + protocol};
    lines.insert(lines.end(), request.headers.begin(), request.headers.end());
    if (request.method != "GET")
        lines.insert(lines.end(),
                     {"Content-Type: " + request.contentType, fmt::format("Content-Length: {}", request.body.size())});
    SP_TRY(stream->write(joined(lines, "\r\n") + "\r\n\r\n" + request.body, call));

    const std::string head = SP_TRY(stream->readHead(call));
    const std::vector<std::string> statusLine = split(head.substr(0, head.find('\r')), ' ');
    const std::optional<int> status = statusLine.size() > 1 ? parseInteger<int>(statusLine[1]) : std::nullopt;
    if (!status)
        return fail(ErrorKind::Malformed, "The server's answer is not HTTP.");
    if (*status == 101 || *status == 200)
        return HttpUpgrade{.status = *status, .stream = std::move(stream)};

    std::array<char, 4 * kibibyte> body;
    const size_t length = stream->read(body, call.within(1s)).value_or(0);
    return HttpUpgrade{.status = *status, .refusal = std::string(body.data(), length)};
}

} // namespace sandpiper
