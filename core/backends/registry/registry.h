#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"
#include "core/model/hosts/question.h"

namespace sandpiper {

/// With what the back ends share, and no callbacks yet.
[[nodiscard]] HostContext makeHostContext(const Environment &environment, Asker ask);

/// The kinds of host that can be added.
[[nodiscard]] std::vector<HostKind> hostKinds();

/// Checks the configuration and makes the host that it describes, without connecting.
[[nodiscard]] Result<std::unique_ptr<Host>> makeHost(const HostConfig &config, const HostContext &context);

/// The hosts that are there without being added. `local` is the first.
[[nodiscard]] std::vector<FoundHost> findHosts(const Environment &environment);

/// Hosts that other programs know and that the user may want to add.
[[nodiscard]] std::vector<FoundHost> suggestHosts(const Environment &environment);

/// What is wrong with the back ends' own settings files. They work without them meanwhile.
[[nodiscard]] std::vector<Error> settingsProblems(const Folders &folders);

} // namespace sandpiper
