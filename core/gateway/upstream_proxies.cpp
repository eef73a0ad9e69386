#include "core/gateway/upstream_proxies.h"

#include "core/base/text.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

namespace sandpiper::gateway {
namespace {

/// An error never quotes the address, which may hold a password.
Result<UpstreamProxy> parseProxy(const std::string &text, const std::string &variable)
{
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    const auto part = [&url](CURLUPart which) {
        char *found = nullptr;
        curl_url_get(url.get(), which, &found, CURLU_URLDECODE | CURLU_DEFAULT_PORT);
        const std::unique_ptr<char, decltype(&curl_free)> owned(found, curl_free);
        return std::string(found ? found : "");
    };
    const std::string whole = contains(text, "://") ? text : "http://" + text;
    const bool isParsed = curl_url_set(url.get(), CURLUPART_URL, whole.c_str(), 0) == CURLUE_OK;
    const Result<Destination> address = Destination::parse(part(CURLUPART_HOST) + ":" + part(CURLUPART_PORT));
    if (!isParsed || part(CURLUPART_SCHEME) != "http" || !address)
        return fail(ErrorKind::Unsupported,
                    "This computer's " + variable + " is not like http://HOST:PORT, so the gateway cannot use it.");
    const std::string account = part(CURLUPART_USER) + ":" + part(CURLUPART_PASSWORD);
    return UpstreamProxy{*address,
                         account == ":" ? "" : "Proxy-Authorization: Basic " + encodeBase64(account) + "\r\n"};
}

} // namespace

Result<std::string> UpstreamProxy::headFor(const ProxyRequest &request) const
{
    const std::string place = request.destination.text();
    if (request.isTunnel())
        return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", place, authorization);
    std::string head = request.forwardedHead;
    if (!request.bodyLength || lowercase(head).starts_with("trace "))
        return fail(ErrorKind::Invalid, "This computer uses a proxy, so an http:// request must be well formed, must "
                                        "give any body's Content-Length, and cannot be a TRACE.");
    head.insert(head.find('\n') + 1, authorization);
    head.insert(head.find(' ') + 1, "http://" + (request.destination.port == 80 ? request.destination.entry() : place));
    return head;
}

UpstreamProxies::UpstreamProxies(Environment environment)
    : m_environment(std::move(environment))
{}

Environment UpstreamProxies::variablesIn(const Environment &environment)
{
    std::map<std::string, std::string> variables = environment.variables();
    std::erase_if(variables, [](const auto &variable) {
        const std::string name = lowercase(variable.first);
        return name != "http_proxy" && name != "https_proxy" && name != "no_proxy";
    });
    return Environment(std::move(variables));
}

std::string UpstreamProxies::value(const std::string &name) const
{
    const std::string preferred = m_environment.get(lowercase(name));
    return std::string(trimmed(preferred.empty() ? m_environment.get(name) : preferred));
}

bool UpstreamProxies::isExempt(const Destination &destination) const
{
    return std::ranges::any_of(split(replacedAll(value("NO_PROXY"), ",", " "), ' '), [&](const std::string &entry) {
        const size_t start = entry.find_first_not_of("*.");
        if (start == std::string::npos)
            return entry == "*";
        const Result<Destination> exempt = Destination::parse(entry.substr(start));
        return exempt && (!exempt->port || exempt->port == destination.port)
               && ("." + destination.host).ends_with("." + exempt->host);
    });
}

Result<std::optional<UpstreamProxy>> UpstreamProxies::choose(const ProxyRequest &request) const
{
    const std::string variable = request.isTunnel() ? "HTTPS_PROXY" : "HTTP_PROXY";
    const std::string address = value(variable);
    if (address.empty() || isExempt(request.destination))
        return std::nullopt;
    return SP_TRY(parseProxy(address, variable));
}

} // namespace sandpiper::gateway
