#pragma once

/// The keys that work on every page, as they are bound and as they are shown.
namespace sandpiper::window_keys {

constexpr const char *commands = "Ctrl+K";
constexpr const char *newSandbox = "Ctrl+N";
constexpr const char *runAgent = "Ctrl+R";
constexpr const char *closePage = "Ctrl+W";
constexpr const char *quit = "Ctrl+Q";
constexpr const char *sessions = "Ctrl+0";
constexpr const char *settings = "Ctrl+,";
constexpr const char *sheet = "F1";

} // namespace sandpiper::window_keys
