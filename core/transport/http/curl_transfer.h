#pragma once

#include "core/transport/http/http.h"

#include <curl/curl.h>

#include <array>
#include <mutex>

namespace sandpiper {

/// Keeps a few idle multi handles, and with them their open connections.
class CurlPool
{
public:
    ~CurlPool();

    [[nodiscard]] CURLM *take();
    void giveBack(CURLM *multi);

private:
    std::mutex m_mutex;
    std::vector<CURLM *> m_idle;
};

/// One libcurl transfer, driven by the thread that waits for it.
class CurlTransfer
{
public:
    CurlTransfer(HttpEndpoint endpoint, const std::string &target, std::shared_ptr<CurlPool> pool);
    CurlTransfer(const CurlTransfer &) = delete;
    ~CurlTransfer();

    [[nodiscard]] CURL *handle() const { return m_easy; }
    [[nodiscard]] const HttpEndpoint &endpoint() const { return m_endpoint; }

    /// Runs until `enough` says so or the transfer is over, whether it went well or not.
    [[nodiscard]] Result<void> runUntil(const std::function<bool()> &enough, const Call &call);

    /// Returns the result of a transfer that has ended.
    [[nodiscard]] Result<void> outcome() const;

    [[nodiscard]] Failure failure(CURLcode code) const;

private:
    [[nodiscard]] Failure inWords(CURLcode code) const;
    void useTls();
    void useTunnel();

    HttpEndpoint m_endpoint;
    std::shared_ptr<CurlPool> m_pool;
    CURLM *m_multi;
    CURL *m_easy;
    curl_slist *m_connectTo = nullptr;
    bool m_started = false;
    const Call *m_call = nullptr; ///< The call that is driving the transfer.
    std::optional<Error> m_tunnelProblem;
    std::optional<CURLcode> m_outcome;
    std::array<char, CURL_ERROR_SIZE> m_errorText{};
};

} // namespace sandpiper
