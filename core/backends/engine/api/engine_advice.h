#pragma once

#include "core/base/system/environment.h"
#include "core/model/hosts/diagnosis.h"

namespace sandpiper::engine {

/// Why an engine could not be reached, and a way out that this machine has. `socket` is empty for one elsewhere, and
/// `systemRoot` is "/". Joining the docker group is never the advice, because that is as good as being root.
[[nodiscard]] Diagnosis diagnoseUnreachable(Error error, const std::string &socket, const Environment &environment,
                                            const std::string &systemRoot = "/");

} // namespace sandpiper::engine
