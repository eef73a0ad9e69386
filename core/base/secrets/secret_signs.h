#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Recognises that a value is a secret by the name before it, or by its position in a well-known command.
namespace sandpiper {

/// A quick pre-check that returns false only if none of the signs below can be in the text.
[[nodiscard]] bool mayHaveSecretSigns(std::string_view text);

/// Returns whether the name of a variable, option, header or key suggests a secret: API_KEY, --password, AccountKey,
/// but not --max-tokens.
[[nodiscard]] bool isSecretName(std::string_view name);

/// An argument that is a secret from `offset` on.
struct SecretArgument
{
    size_t place = 0;
    size_t offset = 0;
};

/// Returns the arguments that the program takes as secrets, whatever they look like: `mysql -pX`, `curl -u me:X`.
[[nodiscard]] std::vector<SecretArgument> secretArgumentsIn(const std::vector<std::string> &argv);

/// Returns whether a command reads a secret from its standard input, as `docker login --password-stdin` does.
[[nodiscard]] bool readsSecretFromInput(const std::vector<std::string> &argv);

} // namespace sandpiper
