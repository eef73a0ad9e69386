#pragma once

#include "core/transport/http/curl_transfer.h"

namespace sandpiper {

/// A connection that libcurl has made, through any proxy, tunnel and TLS, and that we then speak over ourselves.
class CurlStream final : public ByteStream
{
public:
    explicit CurlStream(const HttpEndpoint &endpoint);

    [[nodiscard]] Result<void> connect(const Call &call);

    /// Returns the socket to wait on. Only libcurl may read and write it.
    [[nodiscard]] int socket() const { return m_socket; }

    // These two never wait, and return nullopt if the socket is not ready.
    [[nodiscard]] Result<std::optional<size_t>> tryRead(std::span<char> buffer);
    [[nodiscard]] Result<std::optional<size_t>> tryWrite(std::string_view bytes);

    /// Reads an HTTP response up to its blank line, and keeps what came after that for the next read.
    [[nodiscard]] Result<std::string> readHead(const Call &call);

    Result<size_t> read(std::span<char> buffer, const Call &call) override;
    Result<void> write(std::string_view bytes, const Call &call) override;
    void closeWriting() override;

private:
    [[nodiscard]] Result<std::optional<size_t>> outcomeOf(CURLcode code, size_t count) const;

    std::mutex m_mutex; ///< The handle belongs to one thread at a time, but no thread holds this while it waits.
    CurlTransfer m_transfer;
    curl_socket_t m_socket = CURL_SOCKET_BAD;
    std::string m_early;
};

} // namespace sandpiper
