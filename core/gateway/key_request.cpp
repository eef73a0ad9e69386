#include "core/gateway/key_request.h"

#include "core/base/text.h"
#include "core/gateway/proxy_request.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <thread>

namespace sandpiper::gateway {
namespace {

/// Captures the method, the key's name, the rest of the target and the version. A program that ignores NO_PROXY writes
/// the whole address.
const RE2 &keyRequestLine()
{
    static const RE2 line(
        fmt::format(R"(([A-Z]+) (?:http://(?:127\.0\.0\.1|localhost):{})?{}(\w+)([/?][!-~]*|) (HTTP/1\.[01]))",
                    NetworkRules::gatewayPort, BrokeredKey::pathPrefix));
    return line;
}

bool isMeantForKeys(const std::string &header)
{
    static const RE2 names(R"(authorization|(.*-)?(api-?key|key|token))");
    return RE2::FullMatch(header, names) && header != "idempotency-key" && header != "sec-websocket-key";
}

} // namespace

std::optional<std::string> KeyRequest::keyNamedIn(std::string_view head)
{
    std::string name;
    const std::string line(head.substr(0, head.find('\r')));
    return RE2::FullMatch(line, keyRequestLine(), nullptr, &name) ? std::optional(name) : std::nullopt;
}

Result<KeyRequest> KeyRequest::parse(std::string_view head, const BrokeredKey &key)
{
    static const RE2 leadsUpwards(R"((?i)^[^?]*(\.|%2e|%252e){2})");
    static const RE2 placeholder(fmt::format(R"((?i:(?:bearer|token) +)?{})", std::string(BrokeredKey::placeholder)));
    const std::vector<std::string> lines = linesOfHead(head);
    std::string method;
    std::string rest;
    std::string version;
    if (lines.empty() || !RE2::FullMatch(lines.front(), keyRequestLine(), &method, nullptr, &rest, &version)
        || method == "TRACE" || method == "CONNECT" || RE2::PartialMatch(rest, leadsUpwards))
        return fail(ErrorKind::Invalid, "A request with a key cannot be a TRACE, or lead out of the key's address.");

    KeyRequest request{SP_TRY(parseWebAddress(key.url))};
    const WebAddress &address = request.address;
    const std::string target = address.prefix + rest;
    request.head = fmt::format("{} {}{} {}\r\nHost: {}\r\n", method, target.starts_with('/') ? "" : "/", target,
                               version, address.origin.substr(address.origin.find("//") + 2));
    bool hasCredentials = false;
    bool upgrades = false;
    for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
        const std::optional<HttpHeader> header = parseHeader(*line);
        if (!header)
            return fail(ErrorKind::Invalid, "The request has a header that is not well formed.");
        const auto &[name, value] = *header;
        const bool takesKey = isMeantForKeys(name) && RE2::FullMatch(value, placeholder);
        hasCredentials |= takesKey || name == "authorization";
        upgrades |= name == "upgrade" && lowercase(value) == "websocket";
        // An answer that is compressed could not be searched for the key.
        const bool isDropped = name == "host" || name == "connection" || name.starts_with("proxy-")
                               || name == "accept-encoding" || name == "sec-websocket-extensions";
        if (!isDropped)
            request.head += (takesKey ? replacedAll(*line, BrokeredKey::placeholder, key.secret) : *line) + "\r\n";
    }
    if (!hasCredentials)
        request.head += "Authorization: Bearer " + key.secret + "\r\n";
    // Only the first request of a connection gets the key, so the client must make another connection for the next.
    request.head += fmt::format("Accept-Encoding: identity\r\nConnection: {}\r\n\r\n", upgrades ? "Upgrade" : "close");
    return request;
}

std::string SecretScrubber::scrub(std::string_view bytes)
{
    if (m_secret.size() < minLength)
        return std::string(bytes);
    const std::string text = replacedAll(m_tail.append(bytes), m_secret, std::string(m_secret.size(), '*'));
    size_t matched = std::min(text.size(), m_secret.size() - 1);
    while (!text.ends_with(std::string_view(m_secret).substr(0, matched)))
        --matched;
    // The first few characters give nothing away, and ordinary text that ends in them must not be delayed.
    constexpr size_t harmlessStart = 4;
    const size_t end = std::max(text.size() - matched + std::min(matched, harmlessStart), m_passed);
    std::string passed = text.substr(m_passed, end - m_passed);
    m_tail = text.substr(text.size() - matched);
    m_passed = end - (text.size() - matched);
    return passed;
}

void relayWithKey(const Descriptor &client, ByteStream &server, std::string_view first, const std::string &secret)
{
    std::stop_source abandoned;
    const std::jthread outward([&](const std::stop_token &stop) {
        const Call call{.stop = stop};
        const auto source = [&client](std::span<char> buffer, const Call &reading) {
            return readSome(client.get(), buffer, reading);
        };
        // The server may answer, and close, before it has read the whole request.
        bool isServerReading = true;
        const auto sink = [&](std::string_view bytes) -> Result<void> {
            isServerReading = isServerReading && server.write(bytes, call);
            return {};
        };
        ignoreFailure(sink(first).and_then([&] { return pump(source, sink, call); }));
        // A model goes on, at a cost, until it sees that its client has left.
        abandoned.request_stop();
    });

    SecretScrubber scrubber(secret);
    const auto source = [&server](std::span<char> buffer, const Call &call) { return server.read(buffer, call); };
    const auto sink = [&](std::string_view bytes) { return writeAll(client.get(), scrubber.scrub(bytes), {}); };
    if (pump(source, sink, {.stop = abandoned.get_token()}))
        ignoreFailure(writeAll(client.get(), scrubber.rest(), {}));
}

} // namespace sandpiper::gateway
