#include "core/transport/http/http.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/http/curl_stream.h"
#include "core/transport/http/curl_transfer.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace sandpiper {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

class CurlExchange final : public HttpExchange
{
public:
    CurlExchange(const HttpEndpoint &endpoint, HttpRequest request, std::shared_ptr<CurlPool> pool)
        : m_request(std::move(request))
        , m_transfer(endpoint, m_request.target, std::move(pool))
    {
        CURL *easy = m_transfer.handle();
        curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, &takeHeader);
        curl_easy_setopt(easy, CURLOPT_HEADERDATA, this);
        curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, &takeBody);
        curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
        if (m_request.method == "HEAD")
            curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
        else if (m_request.method != "GET")
            prepareChange(easy);

        curl_slist *lines = nullptr;
        for (const std::string &line : m_request.headers)
            lines = curl_slist_append(lines, line.c_str());
        m_headerLines.reset(lines);
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, lines);
    }

    ~CurlExchange() override
    {
        if (m_call && !m_status)
            traceRequest(m_transfer.endpoint(), m_request, "no answer", m_createdAt);
    }

    Result<int> status(const Call &call) override
    {
        m_call = &call;
        SP_TRY(m_transfer.runUntil([this] { return m_status.has_value(); }, call));
        if (m_status)
            return *m_status;
        if (m_bodyProblem)
            return Failure(*m_bodyProblem);
        SP_TRY(m_transfer.outcome());
        return m_transfer.failure(CURLE_GOT_NOTHING);
    }

    const std::string &target() const override { return m_request.target; }

    std::string header(const std::string &name) const override
    {
        const auto found = m_headers.find(name);
        return found == m_headers.end() ? std::string() : found->second;
    }

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        SP_TRY(status(call));
        if (m_consumed == m_received.size()) {
            m_received.clear();
            m_consumed = 0;
            SP_TRY(m_transfer.runUntil([this] { return !m_received.empty(); }, call));
        }
        if (m_received.empty())
            SP_TRY(m_transfer.outcome());
        const size_t count = m_received.copy(buffer.data(), buffer.size(), m_consumed);
        m_consumed += count;
        return count;
    }

private:
    void prepareChange(CURL *easy)
    {
        // libcurl quietly repeats a request when a kept connection turns out to be dead.
        curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, m_request.method.c_str());
        if (m_request.bodySource) {
            curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
            curl_easy_setopt(easy, CURLOPT_READFUNCTION, &giveBody);
            curl_easy_setopt(easy, CURLOPT_READDATA, this);
        } else {
            curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(m_request.body.size()));
            curl_easy_setopt(easy, CURLOPT_POSTFIELDS, m_request.body.c_str());
        }
        m_request.headers.emplace_back("Expect:");
        m_request.headers.push_back("Content-Type: " + m_request.contentType);
    }

    static size_t takeHeader(char *data, size_t, size_t length, CurlExchange *self)
    {
        constexpr size_t maxHeaders = 200;
        const std::string_view line = trimmed({data, length});
        const size_t colon = line.find(':');
        long status = 0;
        curl_easy_getinfo(self->m_transfer.handle(), CURLINFO_RESPONSE_CODE, &status);
        if (line.empty() && status >= 200) {
            self->m_status = static_cast<int>(status);
            traceRequest(self->m_transfer.endpoint(), self->m_request, std::to_string(status), self->m_createdAt);
        } else if (colon != std::string_view::npos) {
            self->m_headers[lowercase(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
        }
        return self->m_headers.size() > maxHeaders ? 0 : length;
    }

    /// The transfer runs only while the buffer is empty, which bounds it and holds a fast sender back.
    static size_t takeBody(char *data, size_t, size_t length, CurlExchange *self)
    {
        self->m_received.append(data, length);
        return length;
    }

    static size_t giveBody(char *buffer, size_t, size_t room, CurlExchange *self)
    {
        const Result<size_t> count = self->m_request.bodySource({buffer, room}, *self->m_call);
        if (!count)
            self->m_bodyProblem = count.error();
        return count.value_or(CURL_READFUNC_ABORT);
    }

    HttpRequest m_request;
    Deadline m_createdAt = Deadline::clock::now();
    const Call *m_call = nullptr; ///< The call that is driving the transfer.
    std::optional<Error> m_bodyProblem;
    std::optional<int> m_status;
    std::map<std::string, std::string> m_headers;
    std::string m_received;
    size_t m_consumed = 0;
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> m_headerLines{nullptr, curl_slist_free_all};
    CurlTransfer m_transfer; ///< Last, because it points into the rest.
};

} // namespace

ByteSource HttpExchange::source()
{
    return [this](std::span<char> buffer, const Call &call) { return read(buffer, call); };
}

HttpClient::HttpClient(HttpEndpoint endpoint)
    : m_endpoint(std::move(endpoint))
    , m_pool(std::make_shared<CurlPool>())
{}

std::unique_ptr<HttpExchange> HttpClient::begin(HttpRequest request) const
{
    return std::make_unique<CurlExchange>(m_endpoint, std::move(request), m_pool);
}

Result<HttpUpgrade> HttpClient::upgrade(const HttpRequest &request, const Call &call) const
{
    const Deadline sentAt = Deadline::clock::now();
    auto stream = std::make_unique<CurlStream>(m_endpoint);
    SP_TRY(stream->connect(call));

    const std::string authority = m_endpoint.origin.substr(m_endpoint.origin.find("://") + 3);
    std::vector<std::string> lines = {fmt::format("{} {} HTTP/1.1", request.method, request.target),
                                      "Host: " + authority, std::string("User-Agent: ") + userAgent,
                                      "Connection: Upgrade", "Upgrade: tcp"};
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
    traceRequest(m_endpoint, request, std::to_string(*status), sentAt);
    if (*status == 101 || *status == 200)
        return HttpUpgrade{.status = *status, .stream = std::move(stream)};

    std::array<char, 4 * kibibyte> body;
    const size_t length = stream->read(body, call.within(1s)).value_or(0);
    return HttpUpgrade{.status = *status, .refusal = std::string(body.data(), length)};
}

void traceRequest(const HttpEndpoint &endpoint, const HttpRequest &request, std::string_view outcome, Deadline sentAt)
{
    if (!log::isVerbose())
        return;
    const std::string &direct = endpoint.unixSocket.empty() ? endpoint.origin : endpoint.unixSocket;
    const auto elapsed = std::chrono::duration_cast<Milliseconds>(Deadline::clock::now() - sentAt);
    log::trace(fmt::format("{} {} at {}: {} after {}", request.method,
                           endpoint.hasSecretPaths ? "/…" : request.target.substr(0, request.target.find('?')),
                           endpoint.tunnel ? endpoint.tunnel->place() : direct, outcome, formatElapsed(elapsed)));
}

std::string subjectOfRequest(std::string_view target, const std::map<std::string, std::string> &nouns)
{
    const std::vector<std::string> segments = split(target.substr(0, target.find('?')), '/');
    std::string subject;
    for (size_t place = 0; place + 1 < segments.size(); ++place) {
        if (const auto noun = nouns.find(segments[place]); noun != nouns.end())
            subject = "the " + noun->second + " “" + printable(urlUnescaped(segments[++place])) + "”";
    }
    return subject;
}

std::string urlEscaped(std::string_view bytes)
{
    if (bytes.empty())
        return {};
    return CurlText(curl_easy_escape(nullptr, bytes.data(), static_cast<int>(bytes.size())), curl_free).get();
}

std::string urlUnescaped(std::string_view text)
{
    if (text.empty())
        return {};
    return CurlText(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), nullptr), curl_free).get();
}

std::optional<Timestamp> parseHttpDate(const std::string &text)
{
    return fromEpochSeconds(curl_getdate(text.c_str(), nullptr));
}

std::string WebAddress::caution() const
{
    if (isSecure || isLoopback)
        return {};
    return "This is plain HTTP: the token and every file can be read on the way. Use https://.";
}

Result<WebAddress> parseWebAddress(const std::string &url)
{
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
    const auto part = [&parsed](CURLUPart which) {
        char *text = nullptr;
        curl_url_get(parsed.get(), which, &text, 0);
        return text ? std::string(CurlText(text, curl_free).get()) : std::string();
    };
    if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK)
        return fail(ErrorKind::Invalid, "That is not a web address.", {}, "Write it like https://host:8080/prefix.");
    if (!(part(CURLUPART_USER) + part(CURLUPART_PASSWORD) + part(CURLUPART_QUERY) + part(CURLUPART_FRAGMENT)).empty())
        return fail(ErrorKind::Invalid, "The address cannot have a user, a password, “?” or “#” in it.");

    const std::string host = lowercase(part(CURLUPART_HOST));
    const std::string port = part(CURLUPART_PORT);
    WebAddress address{.origin = part(CURLUPART_SCHEME) + "://" + host + (port.empty() ? "" : ":" + port),
                       .host = host.starts_with('[') ? host.substr(1, host.size() - 2) : host,
                       .prefix = part(CURLUPART_PATH),
                       .isSecure = part(CURLUPART_SCHEME) == "https"};
    address.port = parseInteger<int>(port).value_or(address.isSecure ? 443 : 80);
    address.prefix.erase(address.prefix.find_last_not_of('/') + 1);
    address.isLoopback = host == "localhost" || host == "[::1]"
                         || (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
    return address;
}

bool isBareOrigin(const std::string &url)
{
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
    const size_t authority = url.find("://");
    return authority != std::string::npos && url.find_first_of("/@?#", authority + 3) == std::string::npos
           && curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
}

HttpEndpoint proxiedEndpoint(const WebAddress &address, const Environment &environment)
{
    const auto firstOf = [&environment](std::initializer_list<std::string> names) {
        const auto *const set =
            std::ranges::find_if(names, [&](const auto &name) { return !environment.get(name).empty(); });
        return set == names.end() ? std::string() : environment.get(*set);
    };
    const std::string proxy = address.isSecure ? firstOf({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
                                               : firstOf({"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"});
    return {.origin = address.origin,
            .proxy = address.isLoopback ? "" : proxy,
            .proxyExceptions = firstOf({"no_proxy", "NO_PROXY"})};
}

} // namespace sandpiper
