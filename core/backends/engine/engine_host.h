#pragma once

#include "core/backends/host_context.h"
#include "core/model/host.h"

namespace sandpiper {

/// The option that names the folder with ca.pem, cert.pem and key.pem. Setting it turns TLS on.
constexpr const char *tlsFolderOption = "tls_folder";

/// Docker or Podman, through the Engine API.
[[nodiscard]] HostKind engineHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeEngineHost(const HostConfig &config, const HostContext &context);

} // namespace sandpiper
