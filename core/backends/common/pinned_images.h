#pragma once

#include "core/base/result.h"
#include "core/model/sessions/profile.h"

namespace sandpiper {

/// Returns whether the image is named by digest or by id, so that the name cannot come to mean another image.
[[nodiscard]] bool isPinnedImage(const std::string &image);
[[nodiscard]] Failure imageNotPinned(const std::string &image, const Profile &profile);

} // namespace sandpiper
