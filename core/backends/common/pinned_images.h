#pragma once

#include "core/base/result.h"
#include "core/model/sessions/profile.h"

namespace sandpiper {

/// By digest or by id, so that it cannot come to mean another.
[[nodiscard]] bool isPinnedImage(const std::string &image);
[[nodiscard]] Failure imageNotPinned(const std::string &image, const Profile &profile);

} // namespace sandpiper
