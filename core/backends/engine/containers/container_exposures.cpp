#include "core/backends/engine/containers/container_exposures.h"

#include "core/backends/common/mount_exposure.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

namespace sandpiper::engine {
namespace {

using Names = std::set<std::string>;

Names capabilityNames(const std::vector<std::string> &listed)
{
    Names names;
    for (const std::string &name : listed)
        names.insert(replacedAll(lowercase(name), "cap_", ""));
    return names;
}

/// Podman lists what is dropped as the difference from its own usual set, which is smaller than Docker's.
bool keepsUsualCapabilities(JsonView config)
{
    Names usual = capabilityNames(
        split("chown dac_override fowner fsetid kill net_bind_service setfcap setgid setpcap setuid", ' '));
    if (config["Runtime"].text() != "oci")
        usual.insert({"audit_write", "mknod", "net_raw", "sys_chroot"});
    const Names dropped = capabilityNames(config["CapDrop"].texts());
    return !dropped.contains("all") && !std::ranges::includes(dropped, usual);
}

void addPrivileges(std::vector<Exposure> &found, JsonView facts)
{
    const JsonView config = facts["HostConfig"];
    const std::string user = facts["Config"]["User"].text();
    const bool isRoot = RE2::FullMatch(user, "(root|0*)(:.*)?");
    if (isRoot)
        found.push_back({Exposure::Root});
    if (config["Privileged"].isTrue()) {
        found.push_back({Exposure::Privileged});
        return;
    }

    std::ranges::copy(exposuresByCapabilities(config["CapAdd"].texts(), isRoot && keepsUsualCapabilities(config)),
                      std::back_inserter(found));

    bool blocksNewPrivileges = false;
    for (const std::string &option : config["SecurityOpt"].texts()) {
        if (std::string filter; RE2::FullMatch(option, "(\\w+)[=:]unconfined", &filter))
            found.push_back({Exposure::Unconfined, filter});
        if (RE2::FullMatch(option, "label[=:]disable|disable"))
            found.push_back({Exposure::NoSelinux});
        blocksNewPrivileges |= RE2::FullMatch(option, "no-new-privileges([=:](true|1))?");
    }
    // The docker command turns systempaths=unconfined into an empty list.
    if (config["MaskedPaths"].isList() && config["MaskedPaths"].items().empty())
        found.push_back({Exposure::Unconfined, "/proc and /sys"});
    if (!blocksNewPrivileges)
        found.push_back({Exposure::GainsPrivileges});
}

void addMounts(std::vector<Exposure> &found, JsonView config, const std::vector<Mount> &mounts)
{
    for (const Mount &mount : mounts) {
        if (const auto exposure =
                mount.kind == "bind" ? exposureByMounting(mount.source, mount.writable) : std::nullopt)
            found.push_back(*exposure);
    }
    for (const JsonView device : config["Devices"].items())
        found.push_back({Exposure::SensitiveMount, "device " + device["PathOnHost"].text()});
    if (!config["DeviceRequests"].items().empty())
        found.push_back({Exposure::Gpus});
}

void addLimits(std::vector<Exposure> &found, JsonView config)
{
    const ResourceLimits limits = limitsOfContainer(config);
    const std::int64_t withSwap = config["MemorySwap"].integer().value_or(0);
    if (!limits.memory)
        found.push_back({Exposure::NoMemoryLimit});
    else if (withSwap <= 0)
        found.push_back({Exposure::SwapBeyondLimit, "the host's swap"});
    else if (std::cmp_greater(withSwap, *limits.memory))
        found.push_back({Exposure::SwapBeyondLimit, formatSize(withSwap - *limits.memory) + " of swap"});
    if (!limits.processes)
        found.push_back({Exposure::NoProcessLimit});
}

} // namespace

ResourceLimits limitsOfContainer(JsonView config)
{
    // Engines write "no limit" as zero, -1 or null.
    const auto number = [&config](std::string_view key) { return config[key].integer().value_or(0); };
    ResourceLimits limits;
    if (number("Memory") > 0)
        limits.memory = number("Memory");
    if (number("PidsLimit") > 0)
        limits.processes = static_cast<int>(std::min<std::int64_t>(number("PidsLimit"), INT_MAX));
    if (number("NanoCpus") > 0)
        limits.cpus = static_cast<double>(number("NanoCpus")) / 1e9;
    else if (number("CpuQuota") > 0)
        limits.cpus = static_cast<double>(number("CpuQuota"))
                      / static_cast<double>(number("CpuPeriod") > 0 ? number("CpuPeriod") : 100'000);
    return limits;
}

std::string networkOfContainer(JsonView facts)
{
    std::string network = facts["HostConfig"]["NetworkMode"].text();
    for (const auto &[attached, settings] : facts["NetworkSettings"]["Networks"].textMap()) {
        if (network == "none")
            network = attached;
    }
    return network;
}

bool isDisconnected(JsonView facts)
{
    // With these modes a container has no network of the engine's, whatever it can reach.
    static const std::set<std::string> unattached = {"",   "none",    "host",        "container",
                                                     "ns", "private", "slirp4netns", "pasta"};
    const std::string mode = facts["HostConfig"]["NetworkMode"].text();
    const std::string status = facts["State"]["Status"].text();
    return (status == "running" || status == "paused") && !unattached.contains(mode.substr(0, mode.find(':')))
           && facts["NetworkSettings"]["Networks"].copy() == Json::object();
}

std::vector<Exposure> exposuresOfContainer(JsonView facts, const std::vector<Mount> &mounts)
{
    const JsonView config = facts["HostConfig"];
    std::vector<Exposure> found;
    addPrivileges(found, facts);
    addMounts(found, config, mounts);
    addLimits(found, config);
    if (const std::string mode = config["PidMode"].text(); mode == "host" || mode.starts_with("container:"))
        found.push_back(
            {Exposure::HostProcesses, mode == "host" ? "the host's processes" : "another container's processes"});
    if (config["IpcMode"].text() == "host")
        found.push_back({Exposure::HostProcesses, "the host's memory segments"});
    if (const std::string network = networkOfContainer(facts); network != "none" && !isDisconnected(facts))
        found.push_back(network == "host" ? Exposure{Exposure::HostNetwork}
                                          : Exposure{Exposure::OpenNetwork, "anywhere that the host can reach"});
    std::ranges::sort(found);
    return found;
}

} // namespace sandpiper::engine
