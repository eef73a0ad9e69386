#pragma once

#include "core/backends/common/host_context.h"
#include "core/transport/ssh/link.h"

namespace sandpiper {

/// This option is shared by every kind of host that can be reached over SSH.
inline const HostOption sshConfigOption{"ssh_config", "SSH config", "Optional: a file to use instead of ~/.ssh/config"};

struct SshPlace
{
    std::shared_ptr<ssh::Link> link;
    std::string path; ///< Absolute, or starting with "~". Empty if the address has none.
};

/// Reads ssh://[user@]host[:port][/path], whose scheme may be left out. Does no I/O.
[[nodiscard]] Result<SshPlace> sshPlaceOf(const std::string &url, const HostConfig &config, const HostContext &context);

/// Returns the names in the user's SSH configuration, as hosts that could be added.
[[nodiscard]] std::vector<FoundHost> configuredSshHosts();

} // namespace sandpiper
