#include "core/store/saved_hosts.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/store/host_json.h"

namespace sandpiper {
namespace {

constexpr int hostsVersion = 1;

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
    hosts = SP_TRY(hostsFromJson(top.list("hosts"), m_file));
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

    return savePrivateFile(m_file, toJsonText({{"version", hostsVersion}, {"hosts", hostsAsJson(hosts)}}, 2) + "\n");
}

} // namespace sandpiper
