#pragma once

#include "core/base/call.h"
#include "core/model/hosts/host_config.h"

namespace sandpiper {

/// The hosts that the user saved, in hosts.json. A file that cannot be read is never written over.
class SavedHosts
{
public:
    explicit SavedHosts(const std::string &settingsFolder);

    [[nodiscard]] Result<std::vector<HostConfig>> load() const;

    /// Loads, edits and saves under a lock, so that what another process saves meanwhile is not lost.
    [[nodiscard]] Result<void> edit(const std::function<Result<void>(std::vector<HostConfig> &)> &change,
                                    const Call &call) const;

private:
    std::string m_file;
};

} // namespace sandpiper
