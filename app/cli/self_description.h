#pragma once

#include "app/cli/command_context.h"

#include <span>

/// Generates documentation and completions from the parser itself, so that they cannot go out of date.
namespace sandpiper::cli {

/// Returns the manual page in roff format.
[[nodiscard]] std::string manualPage(const CLI::App &parser);

/// Returns the commands or options that the last of `typed` could become, on a line each.
[[nodiscard]] std::string completions(const CLI::App &parser, std::span<char *const> typed);

} // namespace sandpiper::cli
