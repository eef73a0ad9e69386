#include "core/gateway/proxy_request.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <span>

namespace sandpiper {
namespace {

std::optional<std::uint64_t> bodyLengthIn(const std::vector<std::string> &lines)
{
    static const RE2 requestLine(R"([A-Z-]+ [!-~]+ HTTP/1\.[01])");
    if (!RE2::FullMatch(lines.front(), requestLine))
        return std::nullopt;
    std::vector<std::string> lengths;
    for (const std::string &line : std::span(lines).subspan(1)) {
        const std::optional<HttpHeader> header = parseHeader(line);
        if (!header || header->name == "transfer-encoding")
            return std::nullopt;
        if (header->name == "content-length")
            lengths.push_back(header->value);
    }
    return lengths.size() > 1 ? std::nullopt : parseInteger<std::uint64_t>(lengths.empty() ? "0" : lengths.front());
}

} // namespace

std::vector<std::string> linesOfHead(std::string_view head)
{
    return split(replacedAll(std::string(head), "\r", "\n"), '\n');
}

std::optional<HttpHeader> parseHeader(const std::string &line)
{
    static const RE2 form(R"(([\w!#$%&'*+.^`|~-]+):([^\x00-\x08\x0a-\x1f]*))", RE2::Latin1);
    HttpHeader header;
    if (!RE2::FullMatch(line, form, &header.name, &header.value))
        return std::nullopt;
    return HttpHeader{lowercase(header.name), std::string(trimmed(header.value))};
}

Result<ProxyRequest> ProxyRequest::parse(std::string_view head)
{
    constexpr std::string_view scheme = "http://";
    const std::vector<std::string> lines = linesOfHead(head);
    const std::vector<std::string> words = split(lines.empty() ? "" : lines.front(), ' ');
    const bool isHttp = words.size() == 3 && words[2].starts_with("HTTP/1.");
    if (isHttp && words[0] == "CONNECT") {
        ProxyRequest tunnel{SP_TRY(Destination::parse(words[1]))};
        tunnel.destination.port = tunnel.destination.port.value_or(443);
        return tunnel;
    }
    if (!isHttp || !lowercase(words[1]).starts_with(scheme))
        return fail(ErrorKind::Invalid, "The gateway takes only CONNECT and requests for http:// addresses.");

    const std::string address = words[1].substr(scheme.size());
    const size_t hostEnd = std::min(address.find_first_of("/?"), address.size());
    const std::string target = address.substr(hostEnd);
    ProxyRequest request{SP_TRY(Destination::parse(address.substr(0, hostEnd)))};
    // The connection goes to one server, so it must not be kept for a request to another.
    request.forwardedHead =
        fmt::format("{} {}{} {}\r\nHost: {}\r\nConnection: close\r\n", words[0], target.starts_with('/') ? "" : "/",
                    target, words[2], request.destination.text());
    for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
        const std::string name = lowercase(trimmed(line->substr(0, line->find(':'))));
        if (name != "host" && name != "connection" && !name.starts_with("proxy-"))
            request.forwardedHead += *line + "\r\n";
    }
    request.forwardedHead += "\r\n";
    request.bodyLength = bodyLengthIn(lines);
    request.destination.port = request.destination.port.value_or(80);
    return request;
}

} // namespace sandpiper
