#pragma once

#include "core/backends/daytona/toolbox.h"

namespace sandpiper::daytona {

[[nodiscard]] Result<std::unique_ptr<TerminalChannel>> openToolboxTerminal(std::shared_ptr<Toolbox> toolbox,
                                                                           const std::string &workDir,
                                                                           const TerminalRequest &request,
                                                                           const Call &call);

} // namespace sandpiper::daytona
