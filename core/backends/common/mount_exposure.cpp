#include "core/backends/common/mount_exposure.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <re2/re2.h>
#include <set>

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

std::vector<Exposure> exposuresByCapabilities(const std::vector<std::string> &added, bool keepsUsual)
{
    static const std::set<std::string> powerful = {"all",          "bpf",       "dac_read_search", "mac_admin",
                                                   "mac_override", "sys_admin", "sys_boot",        "sys_module",
                                                   "sys_ptrace",   "sys_rawio"};
    std::vector<std::string> strong;
    std::vector<std::string> weak;
    if (keepsUsual)
        weak.emplace_back("the engine's usual ones");
    for (const std::string &name : added)
        (powerful.contains(replacedAll(lowercase(name), "cap_", "")) ? strong : weak)
            .push_back(replacedAll(name, "CAP_", ""));
    std::vector<Exposure> found;
    if (!strong.empty())
        found.push_back({Exposure::PowerfulCapabilities, joined(strong, ", ")});
    if (!weak.empty())
        found.push_back({Exposure::Capabilities, joined(weak, ", ")});
    return found;
}

} // namespace sandpiper
