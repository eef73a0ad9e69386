#include "core/transport/http/curl_stream.h"

#include "core/base/system/descriptor.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <sys/socket.h>

namespace sandpiper {

CurlStream::CurlStream(const HttpEndpoint &endpoint)
    : m_transfer(endpoint, "/", std::make_shared<CurlPool>())
{}

Result<void> CurlStream::connect(const Call &call)
{
    curl_easy_setopt(m_transfer.handle(), CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(m_transfer.handle(), CURLOPT_HTTPPROXYTUNNEL, 1L);
    SP_TRY(m_transfer.runUntil([] { return false; }, call));
    SP_TRY(m_transfer.outcome());
    curl_easy_getinfo(m_transfer.handle(), CURLINFO_ACTIVESOCKET, &m_socket);
    return {};
}

Result<std::optional<size_t>> CurlStream::outcomeOf(CURLcode code, size_t count) const
{
    if (code != CURLE_OK && code != CURLE_AGAIN)
        return m_transfer.failure(code);
    return code == CURLE_OK ? std::optional(count) : std::nullopt;
}

Result<std::optional<size_t>> CurlStream::tryRead(std::span<char> buffer)
{
    if (!m_early.empty())
        return moveInto(buffer, m_early);
    const std::scoped_lock lock(m_mutex);
    size_t count = 0;
    const CURLcode code = curl_easy_recv(m_transfer.handle(), buffer.data(), buffer.size(), &count);
    return outcomeOf(code, count);
}

Result<std::optional<size_t>> CurlStream::tryWrite(std::string_view bytes)
{
    const std::scoped_lock lock(m_mutex);
    size_t count = 0;
    const CURLcode code = curl_easy_send(m_transfer.handle(), bytes.data(), bytes.size(), &count);
    return outcomeOf(code, count);
}

Result<std::string> CurlStream::readHead(const Call &call)
{
    constexpr size_t maxHeadBytes = 16 * kibibyte;
    std::string bytes;
    std::array<char, 4 * kibibyte> buffer;
    while (!contains(bytes, "\r\n\r\n")) {
        const size_t count = SP_TRY(read(buffer, call));
        if (count == 0 || bytes.size() > maxHeadBytes)
            return m_transfer.failure(CURLE_WEIRD_SERVER_REPLY);
        bytes.append(buffer.data(), count);
    }
    const size_t end = bytes.find("\r\n\r\n");
    m_early = bytes.substr(end + 4);
    return bytes.substr(0, end);
}

Result<size_t> CurlStream::read(std::span<char> buffer, const Call &call)
{
    while (true) {
        SP_TRY(call.check());
        if (const std::optional<size_t> count = SP_TRY(tryRead(buffer)))
            return *count;
        SP_TRY(waitUntilReady(m_socket, POLLIN, call));
    }
}

Result<void> CurlStream::write(std::string_view bytes, const Call &call)
{
    while (!bytes.empty()) {
        SP_TRY(call.check());
        if (const std::optional<size_t> count = SP_TRY(tryWrite(bytes)))
            bytes.remove_prefix(*count);
        else
            SP_TRY(waitUntilReady(m_socket, POLLOUT, call));
    }
    return {};
}

void CurlStream::closeWriting()
{
    shutdown(m_socket, SHUT_WR);
}

} // namespace sandpiper
