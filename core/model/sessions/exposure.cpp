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

constexpr std::array<ExposureWords, Exposure::Gpus + 1> exposureWords = {{
    {"privileged", "Privileged", "It has every device and capability of the host, so it can take over the host."},
    {"engine-socket", "Engine socket", "Through {} it can start any container, and so take over the host."},
    {"host-processes", "Shared processes", "It shares {}, so it can see and disturb other programs."},
    {"host-network", "Host's network",
     "It can reach everything that the host can, even services that listen only on loopback."},
    {"sensitive-mount", "Sensitive mount", "It has the host's {}."},
    {"powerful-capabilities", "Powerful capabilities", "It has {}, which can be used to escape from a container."},
    {"unconfined", "Unconfined", "Its {} protection is turned off."},
    {"root", "Root", "It runs as root{}."},
    {"capabilities", "Capabilities", "It has {}."},
    {"gains-privileges", "Can gain privileges", "A setuid program in it runs with its owner's privileges."},
    {"no-memory-limit", "No memory limit", "It can use up the host's memory."},
    {"swap-beyond-limit", "Swap beyond the limit", "At its memory limit it can also use {}."},
    {"no-process-limit", "No process limit", "It can use up the host's processes."},
    {"open-network", "Open network", "It can send what it reads to {}."},
    {"private-addresses", "Private addresses", "Its allowlist has {}, on this computer or a private network."},
    {"cluster-token", "Cluster token", "It can do anything in the cluster that the service account {} can."},
    {"no-selinux", "No SELinux label", "SELinux does not confine it."},
    {"gpus", "GPUs", "It has the host's GPUs or other requested devices, and so can reach their drivers."},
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
