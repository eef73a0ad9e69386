#pragma once

#include "core/gate/host_handle.h"

namespace sandpiper {

/// A host's images behind the gate; see HostHandle.
class HostImages final : public ImageMaker
{
public:
    /// Use HostHandle::imageMaker().
    HostImages(std::shared_ptr<HostHandle> host, Result<ImageMaker *> maker);

    Result<std::optional<Image>> imageOf(const Runtime &runtime, const Call &call) override;
    Result<void> pull(const std::string &image, const ImageProgressSink &progress, const Call &call) override;
    Result<Image> make(const Runtime &runtime, const ImageProgressSink &progress, const Call &call) override;

    /// Returns `spec` with the runtime's image, which is built if necessary. A spec that would be refused is refused
    /// first.
    [[nodiscard]] Result<SandboxSpec> withImageOf(const Runtime &runtime, SandboxSpec spec,
                                                  const ImageProgressSink &progress, const Call &call);

private:
    [[nodiscard]] Result<ImageMaker *> maker() const;

    std::shared_ptr<HostHandle> m_host;
    Result<ImageMaker *> m_maker;
};

} // namespace sandpiper
