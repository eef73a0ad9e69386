#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"
#include "core/model/hosts/question.h"

namespace sandpiper {

/// Makes a context with the state that the back ends share, and no callbacks yet.
[[nodiscard]] HostContext makeHostContext(const Environment &environment, Asker ask, Asker tell);

/// Returns the kinds of host that can be added.
[[nodiscard]] std::vector<HostKind> hostKinds();

/// Checks the configuration and makes the host that it describes, without connecting.
[[nodiscard]] Result<std::unique_ptr<Host>> makeHost(const HostConfig &config, const HostContext &context);

/// Returns the hosts that are there without being added. `local` is the first.
[[nodiscard]] std::vector<FoundHost> findHosts(const Environment &environment);

/// Returns hosts that other programs know and that the user may want to add.
[[nodiscard]] std::vector<FoundHost> suggestHosts(const Environment &environment);

/// Returns the errors in the back ends' own settings files. The back ends work without those files meanwhile.
[[nodiscard]] std::vector<Error> settingsProblems(const Folders &folders);

} // namespace sandpiper
