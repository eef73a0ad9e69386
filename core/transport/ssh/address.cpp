#include "core/transport/ssh/address.h"

#include "core/base/text.h"

#include <algorithm>

namespace sandpiper::ssh {
namespace {

/// A ProxyCommand or a Match exec puts names into a shell command as they are.
bool isSafeName(std::string_view name, std::string_view punctuation)
{
    const auto isAllowed = [punctuation](unsigned char c) {
        return (c < 0x80 && std::isalnum(c)) || punctuation.find(static_cast<char>(c)) != std::string_view::npos;
    };
    constexpr size_t maxNameLength = 255;
    return !name.empty() && name.size() <= maxNameLength && !name.starts_with('-')
           && std::ranges::all_of(name, isAllowed);
}

} // namespace

std::string Address::text() const
{
    const std::string name = contains(host, ":") ? "[" + host + "]" : host;
    return (user.empty() ? "" : user + "@") + name + (port ? ":" + std::to_string(*port) : "");
}

Result<Address> parseAddress(std::string_view text)
{
    Address address;
    if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
        address.user = text.substr(0, at);
        text.remove_prefix(at + 1);
        if (contains(address.user, ":"))
            return fail(ErrorKind::Invalid, "The address cannot have a password in it.", {},
                        "Leave it out: it is asked for when it is needed.");
        if (!isSafeName(address.user, "._-+@"))
            return fail(ErrorKind::Invalid, "The text before the “@” is not a valid user name.", {},
                        "Set an unusual user name with User in your SSH configuration.");
    }

    const size_t bracket = text.starts_with('[') ? text.find(']') : std::string_view::npos;
    const bool isBracketed = bracket != std::string_view::npos;
    const size_t end = isBracketed ? bracket + 1 : std::min(text.find(':'), text.size());
    address.host = isBracketed ? text.substr(1, bracket - 1) : text.substr(0, end);
    if (!isSafeName(address.host, isBracketed ? "._-:%" : "._-+"))
        return fail(ErrorKind::Invalid,
                    address.host.empty() ? "The address names no host."
                                         : "“" + printable(address.host) + "” cannot be the name of an SSH host.",
                    {}, "Write it like ssh://build-1, ssh://me@10.0.0.7:2222 or ssh://[::1].");

    if (const std::string_view rest = text.substr(end); !rest.empty()) {
        constexpr int highestPort = 65535;
        address.port = rest.starts_with(':') ? parseInteger<int>(rest.substr(1)).value_or(0) : 0;
        if (*address.port < 1 || *address.port > highestPort)
            return fail(ErrorKind::Invalid, "The text after the host name is not a port from 1 to 65535.", {},
                        "Write it like ssh://build-1:2222, or ssh://build-1/srv/work for a folder.");
    }
    return address;
}

} // namespace sandpiper::ssh
