#include "core/backends/common/pinned_images.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace sandpiper {

bool isPinnedImage(const std::string &image)
{
    return RE2::FullMatch(image, "((.+@)?sha256:)?[0-9a-f]{64}");
}

Failure imageNotPinned(const std::string &image, const Profile &profile)
{
    return fail(ErrorKind::Invalid,
                fmt::format("The profile {} requires a pinned image, but the tag {} could be moved to another image.",
                            profile.name, printable(image)),
                {}, "Name it as IMAGE@sha256:DIGEST, or by its id.");
}

} // namespace sandpiper
