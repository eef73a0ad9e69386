#pragma once

#include "core/base/result.h"

#include <memory>
#include <vector>

namespace sandpiper::engine {
class EngineClient;
}

namespace sandpiper::test {

// What tests/rig/with-servers provides. `kind` is "docker" or "podman".
[[nodiscard]] std::string engineUrl(const std::string &kind);
[[nodiscard]] std::string whyNoEngine(const std::string &kind);
[[nodiscard]] std::string testImage();
[[nodiscard]] std::string imageWithoutShell();

[[nodiscard]] std::string baseImage(); ///< Its apt has git and slow, and its pip greeting.
[[nodiscard]] std::string whyNoImagesToMake();

/// Puts an image that no engine has in the rig's registry, and gives its name.
[[nodiscard]] Result<std::string> publishImage();

[[nodiscard]] std::string uniqueName();

/// Someone else who uses the engine, as an agent does: nothing here passes Sandpiper's gate or journal.
/// Removes the containers that it made.
class Outsider
{
public:
    explicit Outsider(const std::string &kind);
    ~Outsider();

    /// Creates and starts a sleeping container and gives its id. `settings` is JSON laid over the usual ones.
    [[nodiscard]] Result<std::string> start(const std::string &name, const std::string &settings = "{}");

    /// Runs a script to its end and gives its output, whatever its exit code.
    [[nodiscard]] Result<std::string> run(const std::string &container, const std::string &script);

    /// "stop", "pause", "kill".
    [[nodiscard]] Result<void> act(const std::string &container, const std::string &action);

    [[nodiscard]] Result<void> moveToNetwork(const std::string &container, const std::string &from,
                                             const std::string &to);

    /// One value of the container's description, as JSON. `pointer` is like "/HostConfig/Memory".
    [[nodiscard]] std::string fact(const std::string &container, const std::string &pointer);

    void remove(const std::string &container);

    /// Saves a container's files as an image, which is removed in the end, and gives its id.
    [[nodiscard]] Result<std::string> imageFrom(const std::string &container,
                                                const std::vector<std::string> &instructions = {});

    /// Removes that too in the end.
    void adoptImage(const std::string &image) { m_images.push_back(image); }

private:
    std::unique_ptr<engine::EngineClient> m_client;
    std::vector<std::string> m_made;
    std::vector<std::string> m_images;
};

} // namespace sandpiper::test
