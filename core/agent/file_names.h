#pragma once

#include "core/model/files.h"

/// Names that look alike and differ in their bytes, because they were written on different systems.
namespace sandpiper {

/// An absolute path with each name that is not there replaced by the one that is, if it reads the same: its accents are
/// composed otherwise,  it has no-break spaces, or `ls` showed it with escapes. Fails if several
/// names would do.
[[nodiscard]] Result<std::string> withStoredNames(Files &files, const std::string &file, const Call &call);

/// A search's glob that takes each accented letter in both of its forms.
[[nodiscard]] std::string globForEitherForm(const std::string &glob);

/// What a shell makes of an absolute path with wildcards. What cannot be listed matches nothing.
[[nodiscard]] std::vector<std::string> expandWildcards(Files &files, const std::string &pattern, const Call &call);

} // namespace sandpiper
