#include "core/model/sessions/exposure.h"

#include "core/base/text.h"

#include <array>

namespace sandpiper {
namespace {

struct ExposureWords
{
    std::string_view name;
    std::string_view title;
    std::string_view explanation;
};

constexpr std::array<ExposureWords, Exposure::ClusterToken + 1> exposureWords = {{
    {"privileged", "Privileged", "It has every device and capability of the host, so it can take the host over."},
    {"engine-socket", "Engine socket", "Through {} it can start any container, and so take the host over."},
    {"host-processes", "Shared processes", "It shares {}, so it can see and disturb other programs."},
    {"host-network", "Host's network", "It reaches all that the host does, even what listens only on loopback."},
    {"sensitive-mount", "Sensitive mount", "It has the host's {}."},
    {"powerful-capabilities", "Powerful capabilities", "It has {}, which can lead out of a container."},
    {"unconfined", "Unconfined", "Its {} protection is turned off."},
    {"root", "Root", "It runs as root{}."},
    {"capabilities", "Capabilities", "It has {}."},
    {"gains-privileges", "Can gain privileges", "A set-user-id program in it runs with its owner's rights."},
    {"no-memory-limit", "No memory limit", "It can use up the host's memory."},
    {"swap-beyond-limit", "Swap beyond the limit", "At its memory limit it can go on into {}."},
    {"no-process-limit", "No process limit", "It can use up the host's processes."},
    {"open-network", "Open network", "It can send what it reads to {}."},
    {"private-addresses", "Private addresses", "Its allowlist has {}, on this computer or a private network."},
    {"cluster-token", "Cluster token", "It can do in the cluster what the service account {} may."},
}};

} // namespace

std::string_view Exposure::name() const
{
    return exposureWords.at(kind).name;
}

std::string_view Exposure::title() const
{
    return exposureWords.at(kind).title;
}

std::string Exposure::explanation() const
{
    return replacedAll(std::string(exposureWords.at(kind).explanation), "{}", printable(detail));
}

} // namespace sandpiper
