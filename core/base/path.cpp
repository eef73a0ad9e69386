#include "core/base/path.h"

#include "core/base/text.h"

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
    return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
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
    return path == folder || path.starts_with(join(folder, ""));
}

std::string relative(std::string_view path, std::string_view folder)
{
    return std::string(path.substr(std::min(path.size(), join(folder, "").size())));
}

bool isPlainName(std::string_view name)
{
    const bool hasSeparator = name.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos;
    return !name.empty() && name != "." && name != ".." && !hasSeparator;
}

} // namespace sandpiper::path
