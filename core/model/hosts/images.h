#pragma once

#include "core/base/call.h"

#include <optional>
#include <vector>

namespace sandpiper {

/// An image to make sandboxes from, described by its base and what is installed on that.
struct Runtime
{
    std::string name;
    std::string description;
    std::string base;
    std::vector<std::string> system; ///< For apt or apk, whichever the base has.
    std::vector<std::string> pip;
    std::vector<std::string> npm;

    /// Returns all the packages to install. If there are none, the runtime's image is the base itself.
    [[nodiscard]] std::vector<std::string> packages() const;

    /// Returns this runtime with git added, for a profile that works in a repository.
    [[nodiscard]] Runtime withGit() const;

    bool operator==(const Runtime &) const = default;
};

struct Image
{
    std::string name;
    std::string id;
};

struct ImageProgress
{
    std::string step; ///< One line. Untrusted.
    std::uint64_t done = 0;
    std::uint64_t total = 0; ///< In bytes, or zero if this step has no measure.
};

using ImageProgressSink = std::function<void(const ImageProgress &)>;

/// Brings images to a host. A cancelled pull or build leaves no image under its name.
class ImageMaker
{
public:
    virtual ~ImageMaker() = default;

    /// Returns the runtime's image, or nullopt unless the host has one that matches the runtime's current description.
    [[nodiscard]] virtual Result<std::optional<Image>> imageOf(const Runtime &runtime, const Call &call) = 0;

    [[nodiscard]] virtual Result<void> pull(const std::string &image, const ImageProgressSink &progress,
                                            const Call &call) = 0;

    /// Builds the runtime's image, first pulling its base if the host lacks it.
    [[nodiscard]] virtual Result<Image> make(const Runtime &runtime, const ImageProgressSink &progress,
                                             const Call &call) = 0;
};

[[nodiscard]] Failure noSuchImage(const std::string &image);

} // namespace sandpiper
