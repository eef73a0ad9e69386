#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sandpiper {

/// Returns whether a file is, by its path alone, one that exists to hold keys or passwords: .netrc, id_rsa or prod.env,
/// but not .env.example or password_reset.py. The path may be absolute or relative.
[[nodiscard]] bool isCredentialFile(std::string_view path);

/// These return isCredentialFile()'s rules as patterns for a ruleset. A credential file matches the second list and not
/// the first.
[[nodiscard]] std::vector<std::string> credentialLookalikePatterns();
[[nodiscard]] std::vector<std::string> credentialFilePatterns();

} // namespace sandpiper
