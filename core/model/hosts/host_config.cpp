#include "core/model/hosts/host_config.h"

#include "core/base/text.h"

#include <algorithm>

namespace sandpiper {

std::string HostConfig::option(const std::string &key) const
{
    const auto found = options.find(key);
    return found == options.end() ? std::string() : found->second;
}

std::string HostConfig::scheme() const
{
    const size_t end = url.find("://");
    return end == std::string::npos ? std::string() : lowercase(url.substr(0, end));
}

std::string HostConfig::location() const
{
    const size_t end = url.find("://");
    return end == std::string::npos ? url : url.substr(end + 3);
}

std::string HostConfig::place() const
{
    const std::string via = option(viaOption);
    return url.substr(0, url.find_last_not_of('/') + 1) + (via.empty() ? "" : " via " + via);
}

std::string HostConfig::dataFile(const Folders &folders, const std::string &subject) const
{
    return folders.data + "/services/" + fingerprint(place()) + "/" + subject + ".json";
}

Result<void> checkName(std::string_view name)
{
    constexpr size_t maxLength = 63;
    const auto isAlphanumeric = [](unsigned char c) { return c < 0x80 && std::isalnum(c); };
    const auto isAllowed = [&](char c) { return isAlphanumeric(c) || c == '.' || c == '_' || c == '-'; };
    if (!name.empty() && name.size() <= maxLength && isAlphanumeric(name[0]) && std::ranges::all_of(name, isAllowed))
        return {};
    return fail(ErrorKind::Invalid,
                name.empty() ? "A name is needed." : "“" + printable(name) + "” is not a valid name.", {},
                "Use up to 63 letters, digits, dots, dashes and underscores, starting with a letter or digit.");
}

Result<void> checkColour(const std::string &colour)
{
    if (colour.empty() || std::ranges::count(hostColours, colour) > 0)
        return {};
    return fail(ErrorKind::Invalid, "“" + printable(colour) + "” is not a colour for a host.", {},
                "The colours are: " + joined(hostColours, ", ") + ".");
}

} // namespace sandpiper
