#include "core/backends/common/ssh_url.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/transport/http/http.h"
#include "core/transport/ssh/configured_names.h"

namespace sandpiper {

Result<SshPlace> sshPlaceOf(const std::string &url, const HostConfig &config, const HostContext &context)
{
    const HostConfig parts{.url = url};
    if (!parts.scheme().empty() && parts.scheme() != "ssh")
        return fail(ErrorKind::Invalid, "The host to connect through must be an SSH host.", {},
                    "Write it like ssh://build-1.");
    const std::string location = parts.location();
    const size_t pathStart = std::min(location.find('/'), location.size());
    ssh::Address address = SP_TRY(ssh::parseAddress(urlUnescaped(location.substr(0, pathStart))));
    address.configFile = context.environment.expandHome(config.option(sshConfigOption.key));
    if (!address.configFile.empty() && !address.configFile.starts_with('/'))
        return fail(ErrorKind::Invalid, "The SSH configuration file needs its full path.");

    std::string folder = urlUnescaped(location.substr(pathStart));
    if (folder == "/")
        folder.clear();
    else if (path::isWithin(folder, "/~"))
        folder.erase(0, 1);
    return SshPlace{context.sshLinks->to(address), folder};
}

std::vector<FoundHost> configuredSshHosts()
{
    const std::string home = ssh::accountHome();
    std::vector<FoundHost> hosts;
    for (const std::string &name : ssh::configuredNames(home + "/.ssh/config", home))
        hosts.push_back({{name, "ssh://" + name}, name, "SSH host “" + name + "”"});
    return hosts;
}

} // namespace sandpiper
