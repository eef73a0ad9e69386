#pragma once

#include <string>
#include <string_view>

/// Paths inside a sandbox. They are bytes in no particular encoding, and these functions touch no file system.
namespace sandpiper::path {

/// Returns `path` made absolute from `base`, without ".", ".." or doubled slashes.
[[nodiscard]] std::string resolve(std::string_view base, std::string_view path);

[[nodiscard]] std::string join(std::string_view folder, std::string_view name);
[[nodiscard]] std::string parent(std::string_view path);
[[nodiscard]] std::string name(std::string_view path);

/// Joins two relative paths, of which either may be empty.
[[nodiscard]] std::string below(std::string_view folder, std::string_view rest);

/// Returns the parent folder of a relative path, which is empty at the top level.
[[nodiscard]] std::string above(std::string_view relativePath);

/// Returns whether `path` is `folder` or lies below it. Both must be resolved.
[[nodiscard]] bool isWithin(std::string_view path, std::string_view folder);

/// Returns `path` relative to `folder`, which must contain it. The result is empty for the folder itself.
[[nodiscard]] std::string relative(std::string_view path, std::string_view folder);

/// Returns whether `name` can be one entry of a folder: not empty, ".", ".." or holding a slash or NUL.
[[nodiscard]] bool isPlainName(std::string_view name);

/// Returns whether a relative path is made of plain names, so that it cannot lead out of where it starts.
[[nodiscard]] bool staysBelow(std::string_view relativePath);

/// Orders relative paths as a walk meets them: each folder is followed by all that is in it.
struct WalkOrder
{
    [[nodiscard]] bool operator()(std::string_view one, std::string_view other) const;
};

} // namespace sandpiper::path
