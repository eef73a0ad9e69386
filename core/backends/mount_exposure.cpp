#include "core/backends/mount_exposure.h"

#include "core/base/path.h"

#include <re2/re2.h>

namespace sandpiper {
namespace {

bool leadsToAnEngine(const std::string &source)
{
    static const RE2 socket(
        R"(.*(docker|podman|containerd|crio).*\.sock|(/var)?/run(/user(/\d+)?)?(/(docker|podman|containerd|crio))?|/|/var)",
        RE2::Latin1);
    return RE2::FullMatch(source, socket);
}

bool isSensitive(const std::string &source, bool isWritable)
{
    static const RE2 harmless(R"(/etc/(localtime|timezone|(ssl|pki)/certs.*|ca-certificates.*)|/dev/(null|u?random))",
                              RE2::Latin1);
    static const RE2 system(
        R"(/(boot|dev|etc|proc|sys|(var/)?run|var/lib/(docker|containers|kubelet))(/.*)?|/var/lib|/tmp(/\.X11-unix.*)?)",
        RE2::Latin1);
    static const RE2 home(
        R"(/root|/(home|Users)(/[^/]+)?|.*/\.(ssh|gnupg|aws|azure|kube|docker|netrc|git-credentials|config/(gcloud|gh|sandpiper))(/.*)?|.*/\.config)",
        RE2::Latin1);
    static const RE2 programs(R"(/(usr|s?bin|lib\d*)(/.*)?)", RE2::Latin1);
    if (path::isWithin(source, "/run/media") || (!isWritable && RE2::FullMatch(source, harmless)))
        return false;
    return RE2::FullMatch(source, system) || RE2::FullMatch(source, home)
           || (isWritable && RE2::FullMatch(source, programs));
}

} // namespace

std::optional<Exposure> exposureByMounting(const std::string &hostPath, bool isWritable)
{
    const std::string source = path::resolve("/", hostPath);
    // A socket takes requests even on a read-only mount.
    if (leadsToAnEngine(source))
        return Exposure{Exposure::EngineSocket, source};
    if (isSensitive(source, isWritable))
        return Exposure{Exposure::SensitiveMount, source + (isWritable ? ", and can change it" : " to read")};
    return std::nullopt;
}

} // namespace sandpiper
