#include "core/gate/host_images.h"

#include "core/gate/session_handle.h"

namespace sandpiper {

HostImages::HostImages(std::shared_ptr<HostHandle> host, Result<ImageMaker *> maker)
    : m_host(std::move(host))
    , m_maker(std::move(maker))
{}

Result<ImageMaker *> HostImages::maker() const
{
    if (ImageMaker *found = SP_TRY(m_maker))
        return found;
    return fail(ErrorKind::Unsupported, m_host->name() + " has no images.", {},
                "Only Docker and Podman hosts have images.");
}

Result<std::optional<Image>> HostImages::imageOf(const Runtime &runtime, const Call &call)
{
    return SP_TRY(maker())->imageOf(runtime, call);
}

Result<void> HostImages::pull(const std::string &image, const ImageProgressSink &progress, const Call &call)
{
    ImageMaker *images = SP_TRY(maker());
    return m_host->change("Pull " + image, [&] { return images->pull(image, progress, call); });
}

Result<Image> HostImages::make(const Runtime &runtime, const ImageProgressSink &progress, const Call &call)
{
    ImageMaker *images = SP_TRY(maker());
    if (const std::optional<Image> ready = SP_TRY(images->imageOf(runtime, call)))
        return *ready;
    Image made;
    SP_TRY(
        m_host->change(runtime.packages().empty() ? "Pull " + runtime.base : "Build the runtime " + runtime.name, [&] {
            return images->make(runtime, progress, call).map([&made](const Image &image) { made = image; });
        }));
    return made;
}

Result<SandboxSpec> HostImages::withImageOf(const Runtime &runtime, SandboxSpec spec, const ImageProgressSink &progress,
                                            const Call &call)
{
    const Profile profile = spec.chosenProfile();
    spec.runtime.clear();
    spec.image = runtime.base;
    SP_TRY(m_host->checkSpec(spec, call));
    if (const auto holder = m_host->find(spec.name, call); holder && (*holder)->info().name == spec.name)
        return fail(ErrorKind::Exists, "There is already a session named “" + spec.name + "”.", {},
                    "Choose another name.");
    const Image image = SP_TRY(make(profile.mountsProject ? runtime.withGit() : runtime, progress, call));
    spec.image = profile.needsPinnedImage ? image.id : image.name;
    return spec;
}

} // namespace sandpiper
