#include "core/model/hosts/images.h"

#include "core/base/text.h"

#include <algorithm>

namespace sandpiper {

std::vector<std::string> Runtime::packages() const
{
    std::vector<std::string> all = system;
    all.insert(all.end(), pip.begin(), pip.end());
    all.insert(all.end(), npm.begin(), npm.end());
    return all;
}

Runtime Runtime::withGit() const
{
    Runtime extended = *this;
    if (std::ranges::none_of(system, [](const std::string &one) { return one == "git" || one.starts_with("git="); }))
        extended.system.emplace_back("git");
    return extended;
}

Failure noSuchImage(const std::string &image)
{
    return fail(ErrorKind::NotFound, "This host does not have the image " + printable(image) + ".", {},
                "Pull it with “sandpiperctl pull”, or choose an image that the host has.");
}

} // namespace sandpiper
