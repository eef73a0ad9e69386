#pragma once

#include <string>
#include <string_view>

namespace sandpiper {

/// What stands in for a secret.
constexpr std::string_view secretMask = "••••";

/// `text` without the secrets that can be told by their form or by the name before them: options such as
/// `--password`, assignments such as `API_KEY=`, authorisation headers, passwords in URLs and well-known token shapes.
/// It reads the text as a shell would. A mask covers one value, and never an operator or a later command.
[[nodiscard]] std::string maskSecrets(std::string_view text);

/// The same for a log or a patch: it keeps every line, and reads each by itself.
[[nodiscard]] std::string maskSecretsByLine(std::string_view text);

/// Masks one that is known, unless it is so short that it would take ordinary words with it and so give itself away.
[[nodiscard]] std::string withoutSecret(std::string text, std::string_view secret);

} // namespace sandpiper
