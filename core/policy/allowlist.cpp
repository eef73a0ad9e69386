#include "core/policy/allowlist.h"

#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <arpa/inet.h>
#include <array>
#include <ranges>

namespace sandpiper {
namespace {

constexpr std::string_view anyNameBelow = "*.";
constexpr size_t maxHostNameLength = 253;

/// An IPv4 address is held as IPv6 maps it, so that both spellings of one are the same.
using AddressBytes = std::array<unsigned char, 16>;
constexpr size_t ipv4Offset = 12;

std::optional<AddressBytes> bytesOfAddress(const std::string &address)
{
    AddressBytes bytes{};
    const std::string asIpv6 = contains(address, ":") ? address : "::ffff:" + address;
    return inet_pton(AF_INET6, asIpv6.c_str(), bytes.data()) == 1 ? std::optional(bytes) : std::nullopt;
}

bool isInRange(const AddressBytes &address, const std::string &range)
{
    const std::vector<std::string> parts = split(range, '/');
    const AddressBytes first = bytesOfAddress(parts.at(0)).value();
    const size_t bits = parseInteger<size_t>(parts.at(1)).value() + (contains(range, ":") ? 0 : 8 * ipv4Offset);
    for (size_t bit = 0; bit < bits; ++bit) {
        if ((address.at(bit / 8) ^ first.at(bit / 8)) & (0x80 >> (bit % 8)))
            return false;
    }
    return true;
}

std::string textOfAddress(const AddressBytes &bytes)
{
    std::array<char, INET6_ADDRSTRLEN> text{};
    const bool isIpv4 = isInRange(bytes, "0.0.0.0/0");
    inet_ntop(isIpv4 ? AF_INET : AF_INET6, &bytes.at(isIpv4 ? ipv4Offset : 0), text.data(), text.size());
    return text.data();
}

bool hasUsualPort(const Destination &destination)
{
    return destination.port == 80 || destination.port == 443;
}

bool matches(const NetworkRule &rule, const Destination &destination)
{
    const bool isWide = rule.place.starts_with(anyNameBelow);
    const Result<Destination> listed = Destination::parse(rule.place.substr(isWide ? anyNameBelow.size() : 0));
    if (!listed || !(listed->port ? listed->port == destination.port : !rule.allows || hasUsualPort(destination)))
        return false;
    return isWide ? destination.host.ends_with("." + listed->host) : destination.host == listed->host;
}

Failure notADestination(std::string_view text)
{
    return fail(ErrorKind::Invalid, "“" + printable(text.substr(0, maxHostNameLength))
                                        + "” is not in the form example.com, *.example.com or 10.0.0.5:5432.");
}

} // namespace

Result<Destination> Destination::parse(std::string_view text)
{
    // A name's last part starts with a letter, or the resolver would take 0x7f.1 for an address.
    static const RE2 name(R"(([a-z0-9_][a-z0-9_-]*\.)*[a-z][a-z0-9_-]*)");
    static const RE2 shape(R"((?:\[([0-9a-f.]*:[0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::(\d{1,5}))?)");
    std::string bracketed;
    std::string bare;
    std::string port;
    if (!RE2::FullMatch(lowercase(text), shape, &bracketed, &bare, &port))
        return notADestination(text);

    Destination destination{bare, parseInteger<int>(port)};
    if (const std::optional<AddressBytes> address = bytesOfAddress(bracketed + bare))
        destination.host = textOfAddress(*address);
    else if (bare.size() > maxHostNameLength || !RE2::FullMatch(bare, name))
        return notADestination(text);
    if (destination.port == 0 || destination.port > UINT16_MAX)
        return notADestination(text);
    return destination;
}

std::string Destination::text() const
{
    return (contains(host, ":") ? "[" + host + "]" : host) + (port ? ":" + std::to_string(*port) : "");
}

std::string Destination::entry() const
{
    return Destination{host, hasUsualPort(*this) ? std::nullopt : port}.text();
}

bool Destination::isPrivateAddress() const
{
    return bytesOfAddress(host) && !isPublicAddress(host);
}

Result<std::string> parseAllowlistEntry(std::string_view text)
{
    const std::string prefix(text.starts_with(anyNameBelow) ? anyNameBelow : "");
    const Result<Destination> place = Destination::parse(text.substr(prefix.size()));
    if (!place || (!prefix.empty() && bytesOfAddress(place->host)))
        return notADestination(text);
    if (!prefix.empty() && !contains(place->host, "."))
        return fail(ErrorKind::Invalid,
                    "“" + printable(text) + "” is too wide: it covers names that anyone can register.");
    return prefix + place->text();
}

NetworkVerdict verdictOn(const Destination &destination, const NetworkRules &network)
{
    if (network.isCut)
        return NetworkVerdict::Denied;
    for (const NetworkRule &rule : std::views::reverse(network.rules)) {
        if (matches(rule, destination))
            return rule.allows ? NetworkVerdict::Allowed : NetworkVerdict::Denied;
    }
    return NetworkVerdict::Unlisted;
}

std::string placeToAllow(const Destination &destination, const NetworkRules &network)
{
    const bool isEitherDenied = verdictOn({destination.host, 80}, network) == NetworkVerdict::Denied
                                || verdictOn({destination.host, 443}, network) == NetworkVerdict::Denied;
    return isEitherDenied ? destination.text() : destination.entry();
}

bool isPublicAddress(const std::string &address)
{
    // Most metadata services are in 169.254/16. Alibaba's, Oracle's older one and Azure's are the next three.
    static const std::vector<std::string> reserved =
        split("169.254.0.0/16 100.64.0.0/10 192.0.0.0/24 168.63.129.16/32 0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 "
              "172.16.0.0/12 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3 2001::/23 2002::/16",
              ' ');
    std::optional<AddressBytes> bytes = bytesOfAddress(address);
    if (!bytes)
        return false;
    // NAT64 leads to the IPv4 address at its end.
    if (isInRange(*bytes, "64:ff9b::/96"))
        std::copy_n(bytesOfAddress("0.0.0.0").value().begin(), ipv4Offset, bytes->begin());
    const auto holdsIt = [&bytes](const std::string &range) { return isInRange(*bytes, range); };
    return (holdsIt("0.0.0.0/0") || holdsIt("2000::/3")) && std::ranges::none_of(reserved, holdsIt);
}

std::optional<Exposure> exposureByAllowing(const std::vector<std::string> &entries)
{
    std::vector<std::string> listed;
    for (const std::string &entry : entries) {
        if (Destination::parse(entry).value_or(Destination()).isPrivateAddress())
            listed.push_back(entry);
    }
    return listed.empty() ? std::nullopt : std::optional(Exposure{Exposure::PrivateAddresses, joined(listed, ", ")});
}

} // namespace sandpiper
