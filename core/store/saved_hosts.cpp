#include "core/store/saved_hosts.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int hostsVersion = 1;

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

SavedHosts::SavedHosts(const std::string &settingsFolder)
    : m_file(path::join(settingsFolder, "hosts.json"))
{}

Result<std::vector<HostConfig>> SavedHosts::load() const
{
    std::vector<HostConfig> hosts;
    const Result<Json> document = readDocument(m_file, hostsVersion);
    if (failedWith(document, ErrorKind::NotFound))
        return hosts;
    if (!document)
        return Failure(document.error());

    FieldReader top(*document, m_file);
    top.skip("version");
    for (const Json &entry : top.list("hosts")) {
        HostConfig host = SP_TRY(readHost({entry, fmt::format("{}, host {}", m_file, hosts.size() + 1)}, hosts));
        hosts.push_back(std::move(host));
    }
    SP_TRY(top.finish());
    return hosts;
}

Result<void> SavedHosts::edit(const std::function<Result<void>(std::vector<HostConfig> &)> &change,
                              const Call &call) const
{
    SP_TRY(makePrivateFolder(path::parent(m_file)));
    const Descriptor lock = SP_TRY(lockFile(m_file + ".lock", call.within(10s)));
    std::vector<HostConfig> hosts = SP_TRY(load());
    SP_TRY(change(hosts));

    Json entries = Json::array();
    for (const HostConfig &host : hosts)
        entries.push_back({{"name", host.name},
                           {"url", host.url},
                           {"read_only", host.readOnly},
                           {"checkpoints", host.autoCheckpoints},
                           {"colour", host.colour},
                           {"options", host.options}});
    return savePrivateFile(m_file, toJsonText({{"version", hostsVersion}, {"hosts", entries}}, 2) + "\n");
}

} // namespace sandpiper
