#pragma once

#include "core/base/system/environment.h"
#include "core/model/hosts/diagnosis.h"

namespace sandpiper::engine {

/// Explains why an engine could not be reached, with a remedy that is available on this machine. `socket` is empty for
/// a remote engine, and `systemRoot` is "/". Joining the docker group is never the advice, because that is as good as
/// being root.
[[nodiscard]] Diagnosis diagnoseUnreachable(Error error, const std::string &socket, const Environment &environment,
                                            const std::string &systemRoot = "/");

} // namespace sandpiper::engine
