#pragma once

#include <QString>

/// An agent's text, made fit to read: lines and tabs are kept, any other control character is shown for what it is,
/// and an endless line is cut, because laying it out would stall the window.
namespace sandpiper {

[[nodiscard]] QString readableLine(std::string_view line);

/// Returns the text in readable form. A line may end with LF or CRLF.
[[nodiscard]] QString readableLines(std::string_view text);

} // namespace sandpiper
