#pragma once

#include <string>
#include <string_view>
#include <vector>

/// What tells that a value is a secret: the name before it, or its place in a well-known command.
namespace sandpiper {

/// A quick look, which is false only for text in which none of the signs below can be found.
[[nodiscard]] bool mayHaveSecretSigns(std::string_view text);

/// For the name of a variable, an option, a header or a key: API_KEY, --password, AccountKey, but not --max-tokens.
[[nodiscard]] bool isSecretName(std::string_view name);

/// An argument that is a secret from `offset` on.
struct SecretArgument
{
    size_t place = 0;
    size_t offset = 0;
};

/// Those that their program takes as secrets, whatever they look like: `mysql -pX`, `curl -u me:X`.
[[nodiscard]] std::vector<SecretArgument> secretArgumentsIn(const std::vector<std::string> &argv);

/// Whether a command reads a secret from its standard input, as `docker login --password-stdin` does.
[[nodiscard]] bool readsSecretFromInput(const std::vector<std::string> &argv);

} // namespace sandpiper
