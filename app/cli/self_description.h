#pragma once

#include "app/cli/command_context.h"

#include <span>

/// What is made from the parser itself, and so cannot fall behind it.
namespace sandpiper::cli {

/// In roff.
[[nodiscard]] std::string manualPage(const CLI::App &parser);

/// The commands or options that the last of `typed` could become, on a line each.
[[nodiscard]] std::string completions(const CLI::App &parser, std::span<char *const> typed);

} // namespace sandpiper::cli
