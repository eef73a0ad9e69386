#pragma once

#include "core/model/hosts/question.h"

namespace sandpiper::cli {

/// Reads one line, without its line ending. A secret is not echoed while it is typed.
[[nodiscard]] Result<std::string> readLine(int descriptor, bool isSecret, const Call &call);

/// Returns an Asker that prompts on the controlling terminal, as ssh does, so that the standard streams stay free. The
/// Asker is empty if there is no terminal.
[[nodiscard]] Asker terminalAsker();

/// Shows a notice where there is no terminal, as kubectl does.
[[nodiscard]] Result<std::string> tellOnStandardError(const Question &notice, const Call &call);

} // namespace sandpiper::cli
