#pragma once

#include <string>
#include <string_view>

/// The application's own log. Every line is masked and made printable on its way in.
namespace sandpiper::log {

/// Starts writing to `file`, which rotates. Until then, and if it cannot be opened, lines are dropped.
void open(const std::string &file);

void info(std::string_view message);
void warning(std::string_view message);

} // namespace sandpiper::log
