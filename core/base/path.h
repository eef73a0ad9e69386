#pragma once

#include <string>
#include <string_view>

/// Paths inside a sandbox. They are bytes in no particular encoding, and these functions touch no file system.
namespace sandpiper::path {

/// `path` made absolute from `base`, without ".", ".." or doubled slashes.
[[nodiscard]] std::string resolve(std::string_view base, std::string_view path);

[[nodiscard]] std::string join(std::string_view folder, std::string_view name);
[[nodiscard]] std::string parent(std::string_view path);
[[nodiscard]] std::string name(std::string_view path);

/// Joins two relative paths, of which either may be empty.
[[nodiscard]] std::string below(std::string_view folder, std::string_view rest);

/// The folder of a relative path. Empty at the top.
[[nodiscard]] std::string above(std::string_view relativePath);

/// Whether `path` is `folder` or lies below it. Both must be resolved.
[[nodiscard]] bool isWithin(std::string_view path, std::string_view folder);

/// The way from `folder` to a path that is within it. Empty for the folder itself.
[[nodiscard]] std::string relative(std::string_view path, std::string_view folder);

/// Whether `name` can be one entry of a folder: not empty, ".", ".." or holding a slash or NUL.
[[nodiscard]] bool isPlainName(std::string_view name);

} // namespace sandpiper::path
