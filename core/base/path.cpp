#include "core/base/path.h"

#include "core/base/text.h"

#include <algorithm>

namespace sandpiper::path {

std::string resolve(std::string_view base, std::string_view path)
{
    std::vector<std::string> kept;
    for (std::string &part : split(path.starts_with('/') ? std::string(path) : join(base, path), '/')) {
        if (part == ".." && !kept.empty())
            kept.pop_back();
        else if (part != "." && part != "..")
            kept.push_back(std::move(part));
    }
    return "/" + joined(kept, "/");
}

std::string join(std::string_view folder, std::string_view name)
{
    std::string whole;
    whole.reserve(folder.size() + 1 + name.size());
    whole.append(folder).append(folder.ends_with('/') ? "" : "/").append(name);
    return whole;
}

std::string parent(std::string_view path)
{
    const size_t slash = path.rfind('/');
    return slash == 0 || slash == std::string_view::npos ? "/" : std::string(path.substr(0, slash));
}

std::string name(std::string_view path)
{
    return std::string(path.substr(path.rfind('/') + 1));
}

std::string below(std::string_view folder, std::string_view rest)
{
    return folder.empty() || rest.empty() ? std::string(folder).append(rest) : join(folder, rest);
}

std::string above(std::string_view relativePath)
{
    const size_t slash = relativePath.rfind('/');
    return std::string(relativePath.substr(0, slash == std::string_view::npos ? 0 : slash));
}

bool isWithin(std::string_view path, std::string_view folder)
{
    return path.starts_with(folder)
           && (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

std::string relative(std::string_view path, std::string_view folder)
{
    return std::string(path.substr(std::min(path.size(), join(folder, "").size())));
}

bool isPlainName(std::string_view name)
{
    const bool hasSeparator = std::ranges::any_of(name, [](char c) { return c == '/' || c == '\0'; });
    return !name.empty() && name != "." && name != ".." && !hasSeparator;
}

bool staysBelow(std::string_view relativePath)
{
    for (size_t slash = relativePath.find('/'); slash != std::string_view::npos; slash = relativePath.find('/')) {
        if (!isPlainName(relativePath.substr(0, slash)))
            return false;
        relativePath.remove_prefix(slash + 1);
    }
    return isPlainName(relativePath);
}

bool WalkOrder::operator()(std::string_view one, std::string_view other) const
{
    const auto rank = [](unsigned char c) { return c == '/' ? 0 : c; };
    const auto [left, right] = std::ranges::mismatch(one, other);
    return right != other.end() && (left == one.end() || rank(*left) < rank(*right));
}

} // namespace sandpiper::path
