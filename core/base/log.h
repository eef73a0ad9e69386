#pragma once

#include <string>
#include <string_view>

/// The application's own log. Every line is masked and made printable on its way in.
namespace sandpiper::log {

/// Starts writing to `file`, which rotates. Until then, and if it cannot be opened, lines are dropped.
void open(const std::string &file);

/// Sends traces and all other lines to standard error as well.
void setVerbose();

/// Returns whether trace() does anything, so that a caller need not build a line for nothing.
[[nodiscard]] bool isVerbose();

/// Logs one request or step, for --verbose. It never goes into the file. Leave out headers, bodies and file contents.
void trace(std::string_view message);
void info(std::string_view message);
void warning(std::string_view message);

} // namespace sandpiper::log
