#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"
#include "core/transport/tunnel.h"

namespace sandpiper::engine {

/// The option that names the folder with ca.pem, cert.pem and key.pem. Setting it turns TLS on.
constexpr const char *tlsFolderOption = "tls_folder";
constexpr const char *tlsCheckOption = "tls_check";

/// Describes the kind of host for Docker or Podman, which uses the Engine API.
[[nodiscard]] HostKind engineHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeEngineHost(const HostConfig &config, const HostContext &context);

/// Returns the path to mount for a folder that was chosen as a workspace, or refuses it.
using WorkspaceCheck = std::function<Result<std::string>(const std::string &folder, const Call &call)>;

/// Makes a host for an engine on another machine, reached through `tunnel`.
[[nodiscard]] std::unique_ptr<Host> makeEngineHostThrough(std::shared_ptr<Tunnel> tunnel, const std::string &name,
                                                          const HostContext &context, WorkspaceCheck check);

} // namespace sandpiper::engine
