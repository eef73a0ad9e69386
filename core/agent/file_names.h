#pragma once

#include "core/model/files.h"

/// Names that look alike and differ in their bytes, because they were written on different systems.
namespace sandpiper {

/// Returns the absolute path with each missing name replaced by an existing name that looks the same: its accents are
/// composed differently, it is in Windows-1252, it has no-break spaces, or `ls` showed it with escapes. Fails if
/// several names match.
[[nodiscard]] Result<std::string> withStoredNames(Files &files, const std::string &file, const Call &call);

/// Returns a glob that matches each accented letter in both its composed and its decomposed form.
[[nodiscard]] std::string globForEitherForm(const std::string &glob);

/// Expands an absolute path with wildcards as a shell would. A folder that cannot be listed matches nothing.
[[nodiscard]] std::vector<std::string> expandWildcards(Files &files, const std::string &pattern, const Call &call);

} // namespace sandpiper
