#pragma once

#include "core/backends/engine/api/engine_client.h"
#include "core/model/hosts/images.h"

namespace sandpiper::engine {

/// On an image that was built from a runtime: that runtime's name, and how many of its bytes are the base's.
constexpr const char *runtimeLabel = "sandpiper.runtime";
constexpr const char *baseSizeLabel = "sandpiper.base-size";

class EngineImages final : public ImageMaker
{
public:
    explicit EngineImages(EngineClient &client);

    Result<std::optional<Image>> imageOf(const Runtime &runtime, const Call &call) override;
    Result<void> pull(const std::string &image, const ImageProgressSink &progress, const Call &call) override;
    Result<Image> make(const Runtime &runtime, const ImageProgressSink &progress, const Call &call) override;

private:
    /// Inspects an image. Returns null if the engine does not have it.
    [[nodiscard]] Result<Json> inspect(const std::string &image, const Call &call);
    [[nodiscard]] Result<void> build(const Runtime &runtime, JsonView base, const ImageProgressSink &progress,
                                     const Call &call);

    /// Sends a request whose response is a stream of JSON lines, and passes each to the callback. Fails on a line that
    /// reports an error.
    [[nodiscard]] Result<void> follow(HttpRequest request, const std::function<void(JsonView)> &onMessage,
                                      const Call &call);

    EngineClient &m_client;
};

} // namespace sandpiper::engine
