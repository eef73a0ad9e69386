#include "core/store/host_json.h"

#include "core/base/formats/document.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

Result<HostConfig> readHost(FieldReader fields, const std::vector<HostConfig> &earlier)
{
    HostConfig host{fields.text("name"), fields.text("url"), fields.flag("read_only")};
    host.autoCheckpoints = fields.flag("checkpoints");
    host.colour = lowercase(fields.text("colour"));
    host.options = fields.lowercaseTextMap("options");
    SP_TRY(fields.finish());

    if (!checkName(host.name))
        return fields.refuse("“name” must be letters, digits, dots, dashes and underscores");
    if (!checkColour(host.colour))
        return fields.refuse("“colour” must be one of " + joined(hostColours, ", "));
    if (host.url.empty())
        return fields.refuse("“url” is missing");
    if (std::ranges::find(earlier, host.name, &HostConfig::name) != earlier.end())
        return fields.refuse("the name “" + host.name + "” is used twice");
    return host;
}

} // namespace

Result<std::vector<HostConfig>> hostsFromJson(const std::vector<Json> &entries, const std::string &file)
{
    std::vector<HostConfig> hosts;
    for (const Json &entry : entries) {
        HostConfig host = SP_TRY(readHost({entry, fmt::format("{}, host {}", file, hosts.size() + 1)}, hosts));
        hosts.push_back(std::move(host));
    }
    return hosts;
}

Json hostsAsJson(const std::vector<HostConfig> &hosts)
{
    Json entries = Json::array();
    for (const HostConfig &host : hosts)
        entries.push_back({{"name", host.name},
                           {"url", host.url},
                           {"read_only", host.readOnly},
                           {"checkpoints", host.autoCheckpoints},
                           {"colour", host.colour},
                           {"options", host.options}});
    return entries;
}

} // namespace sandpiper
