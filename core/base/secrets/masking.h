#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sandpiper {

/// The text that replaces a secret.
constexpr std::string_view secretMask = "••••";

/// Returns `text` without the secrets that can be recognised by their form or by the name before them: options such as
/// `--password`, assignments such as `API_KEY=`, authorisation headers, passwords in URLs and well-known token shapes.
/// It reads the text as a shell would. A mask covers one value, and never an operator or a later command.
[[nodiscard]] std::string maskSecrets(std::string_view text);

/// Masks secrets in a log or a patch. It keeps every line, and reads each line by itself.
[[nodiscard]] std::string maskSecretsByLine(std::string_view text);

/// Masks secrets in prose or source code that is still to be used. It leaves plain words, variables and expressions,
/// and so masks only values that mix letters and digits.
[[nodiscard]] std::string maskLiteralSecrets(std::string_view text);

constexpr size_t minSecretLength = 8;

/// Masks a known secret, unless it is so short that masking would also hit ordinary words and so reveal it.
[[nodiscard]] std::string withoutSecret(std::string text, std::string_view secret);

/// Returns the values that the text gives to variables with secret names, as in `export API_KEY=…`.
[[nodiscard]] std::vector<std::string> secretsAssignedIn(std::string_view text);

} // namespace sandpiper
