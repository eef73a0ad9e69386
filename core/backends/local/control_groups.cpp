#include "core/backends/local/control_groups.h"

#include "core/base/path.h"
#include "core/base/system/cgroups.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper::local {
namespace {

constexpr std::array limitingControllers = {"memory", "pids", "cpu"};
constexpr int cpuPeriod = 100'000;

/// One limit in the forms that systemd, cgroup v1 and cgroup v2 take. A file that this kernel lacks is skipped.
struct GroupSetting
{
    std::string controller;
    std::pair<std::string, std::string> version1;
    std::pair<std::string, std::string> version2;
    std::string systemd;
};

std::vector<GroupSetting> groupSettingsOf(const Profile &profile)
{
    std::vector<GroupSetting> all;
    if (profile.limits.memory) {
        const std::string bytes = std::to_string(*profile.limits.memory);
        all.push_back({"memory", {"memory.limit_in_bytes", bytes}, {"memory.max", bytes}, "MemoryMax=" + bytes});
        all.push_back({"memory", {"memory.memsw.limit_in_bytes", bytes}, {"memory.swap.max", "0"}, "MemorySwapMax=0"});
    }
    if (profile.limits.processes) {
        const std::string count = std::to_string(*profile.limits.processes);
        all.push_back({"pids", {"pids.max", count}, {"pids.max", count}, "TasksMax=" + count});
    }
    if (profile.limits.cpus) {
        const long quota = std::lround(*profile.limits.cpus * cpuPeriod);
        all.push_back({"cpu",
                       {"cpu.cfs_quota_us", std::to_string(quota)},
                       {"cpu.max", fmt::format("{} {}", quota, cpuPeriod)},
                       fmt::format("CPUQuota={}%", quota * 100 / cpuPeriod)});
    }
    if (profile.cpuShares) {
        const std::string weight = std::to_string(std::clamp(*profile.cpuShares * 100 / 1024, 1, 10'000));
        all.push_back(
            {"cpu", {"cpu.shares", std::to_string(*profile.cpuShares)}, {"cpu.weight", weight}, "CPUWeight=" + weight});
    }
    return all;
}

std::string groupNameOf(const std::string &sandboxId)
{
    return "sandpiper-" + sandboxId;
}

bool isVersion1Group(const std::string &folder)
{
    return fileExists(path::join(folder, "tasks"));
}

bool listsController(const std::string &file, std::string_view controller)
{
    return std::ranges::count(split(trimmed(readFile(file, kibibyte).value_or("")), ' '), controller) > 0;
}

std::optional<std::string> writableParentFor(const char *controller)
{
    const std::optional<std::string> own = cgroupFolderOf(getpid(), controller);
    if (!own)
        return std::nullopt;
    // Under cgroup v2 a group with processes hands nothing down, so the sandbox usually goes beside this one.
    for (const std::string &folder : {*own, path::parent(*own)}) {
        const bool handsDown = isVersion1Group(folder)
                                   ? folder == *own
                                   : listsController(path::join(folder, "cgroup.subtree_control"), controller);
        if (handsDown && access(folder.c_str(), W_OK) == 0
            && access(path::join(folder, "cgroup.procs").c_str(), W_OK) == 0)
            return folder;
    }
    return std::nullopt;
}

Result<void> applyGroupSetting(const std::string &folder, const GroupSetting &setting)
{
    const auto &[name, value] = isVersion1Group(folder) ? setting.version1 : setting.version2;
    const Descriptor file(open(path::join(folder, name).c_str(), O_WRONLY | O_CLOEXEC));
    if (file ? write(file.get(), value.data(), value.size()) < 0 : errno != ENOENT)
        return failSystem("Could not set " + name + " for the sandbox", errno);
    return {};
}

} // namespace

ControlGroups::ControlGroups(const Environment &environment)
{
    const std::string runtime = environment.get("XDG_RUNTIME_DIR");
    const std::string manager = fmt::format("/sys/fs/cgroup/user.slice/user-{0}.slice/user@{0}.service", getuid());
    if (!runtime.empty() && fileExists(path::join(runtime, "bus"))) {
        for (const char *controller : limitingControllers) {
            if (listsController(path::join(manager, "cgroup.controllers"), controller))
                m_parents[controller] = manager;
        }
    }
    if (const auto program = m_parents.empty() ? std::nullopt : environment.findProgram("systemd-run")) {
        m_systemdRun = {"/usr/bin/env", "XDG_RUNTIME_DIR=" + runtime, *program};
        return;
    }
    m_parents.clear();
    for (const char *controller : limitingControllers) {
        if (const std::optional<std::string> parent = writableParentFor(controller))
            m_parents[controller] = *parent;
    }
}

std::vector<std::string> ControlGroups::unenforceable(const Profile &profile) const
{
    static const std::map<std::string, std::string> words = {
        {"cpu", "CPUs"}, {"memory", "memory"}, {"pids", "processes"}};
    std::vector<std::string> lacking;
    for (const GroupSetting &setting : groupSettingsOf(profile)) {
        const std::string &word = words.at(setting.controller);
        if (!m_parents.contains(setting.controller) && std::ranges::count(lacking, word) == 0)
            lacking.push_back(word);
    }
    return lacking;
}

CgroupPlacement ControlGroups::scopeFor(const std::string &name, const Profile &profile) const
{
    CgroupPlacement placement{.words = m_systemdRun};
    // Unless it is delegated, systemd ends the whole scope when one program in it runs out of memory.
    placement.words.insert(placement.words.end(), {"--user", "--scope", "--quiet", "--collect",
                                                   "--property=Delegate=yes", "--unit=" + name + "-" + randomHex(4)});
    for (const GroupSetting &setting : groupSettingsOf(profile))
        placement.words.push_back("--property=" + setting.systemd);
    return placement;
}

Result<CgroupPlacement> ControlGroups::prepare(const std::string &sandboxId, const Profile &profile) const
{
    if (!m_systemdRun.empty())
        return scopeFor(groupNameOf(sandboxId), profile);

    CgroupPlacement placement;
    const auto apply = [&](const GroupSetting &setting) -> Result<void> {
        const std::string folder = path::join(m_parents.at(setting.controller), groupNameOf(sandboxId));
        if (std::ranges::count(placement.folders, folder) == 0) {
            if (mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST)
                return failSystem("Could not make a control group for the sandbox", errno);
            placement.folders.push_back(folder);
            // Moving one thread spares the kernel a wait of some 20 ms.
            const char *members = isVersion1Group(folder) ? "tasks" : "cgroup.procs";
            placement.words.insert(placement.words.end(), {"--join", path::join(folder, members)});
        }
        return applyGroupSetting(folder, setting);
    };
    for (const GroupSetting &setting : groupSettingsOf(profile)) {
        if (const auto applied = m_parents.contains(setting.controller) ? apply(setting) : Result<void>(); !applied) {
            remove(placement.folders);
            return Failure(applied.error());
        }
    }
    return placement;
}

EnforcedLimits ControlGroups::heldFor(int process, const std::string &sandboxId, const Profile &profile)
{
    const auto has = [&](const char *controller, const char *version1, const char *version2) {
        const std::string folder = cgroupFolderOf(process, controller).value_or("");
        return path::name(folder).starts_with(groupNameOf(sandboxId))
               && (fileExists(path::join(folder, version1)) || fileExists(path::join(folder, version2)));
    };
    EnforcedLimits held{.includesSwap = has("memory", "memory.memsw.limit_in_bytes", "memory.swap.max")};
    if (has("memory", "memory.limit_in_bytes", "memory.max"))
        held.limits.memory = profile.limits.memory;
    if (has("pids", "pids.max", "pids.max"))
        held.limits.processes = profile.limits.processes;
    if (has("cpu", "cpu.cfs_quota_us", "cpu.max"))
        held.limits.cpus = profile.limits.cpus;
    return held;
}

void ControlGroups::remove(const std::vector<std::string> &folders)
{
    for (const std::string &folder : folders) {
        if (!path::isWithin(folder, "/sys/fs/cgroup") || !path::name(folder).starts_with(groupNameOf("")))
            continue;
        // bubblewrap outlives the sandbox by a moment.
        const Call waiting = Call().within(2s);
        while (rmdir(folder.c_str()) != 0 && errno == EBUSY && waiting.check())
            sleepFor(2ms, {});
    }
}

} // namespace sandpiper::local
