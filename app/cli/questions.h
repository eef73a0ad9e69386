#pragma once

#include "core/model/hosts/question.h"

namespace sandpiper::cli {

/// One line, without its end. If it is a secret and is typed, it is not echoed.
[[nodiscard]] Result<std::string> readLine(int descriptor, bool isSecret, const Call &call);

/// Asks on the controlling terminal, as ssh does, so that the standard streams stay free. Empty if there is none.
[[nodiscard]] Asker terminalAsker();

} // namespace sandpiper::cli
