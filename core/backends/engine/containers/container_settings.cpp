#include "core/backends/engine/containers/container_settings.h"

#include "core/backends/common/pinned_images.h"
#include "core/backends/common/workspace_rules.h"
#include "core/backends/engine/api/engine_client.h"
#include "core/backends/engine/containers/container_gateway.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <unistd.h>

#include <algorithm>
#include <sys/utsname.h>

namespace sandpiper::engine {
namespace {

class SettingsBuilder
{
public:
    SettingsBuilder(const SandboxSpec &spec, const EngineTraits &engine, const EnginePlace &place)
        : m_spec(spec)
        , m_profile(spec.chosenProfile())
        , m_engine(engine)
        , m_place(place)
    {}

    Result<ContainerSettings> build(const Call &call)
    {
        SP_TRY(m_engine.checkMode());
        m_settings.request = {{"Image", m_spec.image},
                              {"Entrypoint", {"sleep"}},
                              {"Cmd", {"infinity"}},
                              {"Labels", {{sandboxLabel, "1"}, {profileLabel, m_profile.name}}}};

        SP_TRY(addLimits());
        SP_TRY(addIsolation());
        SP_TRY(addNetwork());
        SP_TRY(addUser());
        SP_TRY(addFolders(call));
        fitToMounts();
        SP_TRY(checkImage());
        // Only a process that cannot gain privileges may install a filter, and SELinux would not let it run ours.
        m_settings.canBeObserved = m_place.isThisComputer && !m_engine.isInVirtualMachine && !hasKernelOfItsOwn()
                                   && m_profile.blocksNewPrivileges && (!m_engine.usesSelinux || usesHostFolders())
                                   && !m_engine.remapsUsers;
        std::map<std::string, std::string> environment = m_profile.environment;
        environment.try_emplace("LANG", "C.UTF-8");
        for (const auto &[name, value] : environment)
            m_settings.request["Env"].push_back(name + "=" + value);
        return m_settings;
    }

private:
    Json &config() { return m_settings.request["HostConfig"]; }
    [[nodiscard]] const std::string &ociRuntime() const
    {
        return m_profile.ociRuntime.empty() ? m_engine.usualRuntime : m_profile.ociRuntime;
    }
    [[nodiscard]] bool hasKernelOfItsOwn() const
    {
        return contains(ociRuntime(), "runsc") || contains(ociRuntime(), "kata");
    }

    Result<void> checkImage() const
    {
        if (m_spec.image.empty())
            return fail(ErrorKind::Invalid, "A container needs an image.", {},
                        "Choose an image that this host has, or a runtime.");
        if (m_profile.needsPinnedImage && !isPinnedImage(m_spec.image))
            return imageNotPinned(m_spec.image, m_profile);
        return {};
    }

    /// Returns whether to ask the engine for a limit.
    bool canHave(bool isWanted, bool isEnforced, std::string_view limit)
    {
        if (isWanted && !isEnforced)
            m_settings.weaknesses.push_back(fmt::format("This engine cannot enforce a limit on {}.", limit));
        return isWanted && isEnforced;
    }

    Result<void> addLimits()
    {
        const ResourceLimits &limits = m_profile.limits;
        if (limits.memory && *limits.memory < ResourceLimits::minMemory)
            return fail(ErrorKind::Invalid,
                        fmt::format("{} of memory is too little: a container needs at least {}.",
                                    formatSize(*limits.memory), formatSize(ResourceLimits::minMemory)));
        if (canHave(limits.memory.has_value(), m_engine.limitsMemory, "memory")) {
            config()["Memory"] = *limits.memory;
            config()["MemorySwap"] = canHave(true, m_engine.limitsSwap, "swap")
                                         ? Json(m_spec.engine.memoryAndSwap.value_or(*limits.memory))
                                         : Json(-1);
        }
        // Docker refuses more CPUs than there are.
        if (canHave(limits.cpus.has_value(), m_engine.limitsCpus, "CPUs"))
            config()["NanoCpus"] = std::llround(std::min<double>(*limits.cpus, m_engine.cpus) * 1e9);
        if (canHave(m_profile.cpuShares.has_value(), m_engine.limitsCpus, "CPU weight"))
            config()["CpuShares"] = *m_profile.cpuShares;
        if (canHave(limits.processes.has_value(), m_engine.limitsProcesses, "processes"))
            config()["PidsLimit"] = *limits.processes;
        return {};
    }

    Result<void> addIsolation()
    {
        const std::string &runtime = m_profile.ociRuntime;
        if (!runtime.empty() && runtime != m_engine.usualRuntime) {
            // Podman would take the request, and use its usual runtime all the same.
            if (m_engine.isPodman)
                return fail(ErrorKind::Unsupported,
                            "Podman's API cannot choose the runtime " + runtime + " for one container.", {},
                            "Make it the default in containers.conf.");
            if (std::ranges::count(m_engine.runtimes, runtime) == 0)
                return fail(ErrorKind::Unsupported, "This engine has no OCI runtime named " + runtime + ".", {},
                            "It has " + printable(joined(m_engine.runtimes, ", ")) + ".");
            config()["Runtime"] = runtime;
        }
        config()["Init"] = m_profile.hasInit;
        config()["AutoRemove"] = m_profile.removedOnStop;
        config()["ReadonlyRootfs"] = m_profile.hasReadOnlyRoot;
        config()["CapAdd"] = m_profile.addedCapabilities;
        if (m_profile.dropsCapabilities)
            config()["CapDrop"] = {"ALL"};
        if (m_profile.blocksNewPrivileges)
            config()["SecurityOpt"] = {"no-new-privileges"};
        return {};
    }

    Result<void> addNetwork()
    {
        const NetworkAccess &network = m_profile.network;
        config()["NetworkMode"] = network.kind == NetworkAccess::Open ? "bridge" : "none";
        if (!m_spec.engine.network.empty())
            config()["NetworkMode"] = m_spec.engine.network;
        if (!network.hasAllowlist())
            return {};
        // The gateway is handed a socket of the container's, which takes one kernel for both.
        if (!m_place.isThisComputer || m_engine.isInVirtualMachine)
            return fail(ErrorKind::Unsupported,
                        "An allowlist needs an engine that runs on this computer's own kernel.");
        if (hasKernelOfItsOwn())
            return fail(ErrorKind::Unsupported, "An allowlist is not supported under " + printable(ociRuntime()) + ".");
        std::vector<std::string> entries = network.allowlist;
        if (network.kind == NetworkAccess::Ask)
            entries.emplace_back(askEntry);
        m_settings.request["Labels"][allowlistLabel] = joined(entries, " ");
        return {};
    }

    Result<void> addUser()
    {
        m_settings.request["User"] = m_profile.user;
        if (m_profile.user != Profile::hostUser)
            return {};
        if (!m_place.isThisComputer)
            return onlyOnThisComputer("runs as you");
        // Without root, Docker's user 0 is the account that runs it.
        const bool isRootOurs = m_engine.isRootless && !m_engine.isPodman;
        m_settings.request["User"] = isRootOurs ? "0:0" : fmt::format("{}:{}", getuid(), getgid());
        if (m_engine.isRootless && m_engine.isPodman)
            config()["UsernsMode"] = "keep-id";
        return {};
    }

    Result<void> addFolders(const Call &call)
    {
        const auto bind = [this](const std::string &source, const std::string &target, bool isWritable) {
            config()["Mounts"].push_back(
                {{"Type", "bind"}, {"Source", source}, {"Target", target}, {"ReadOnly", !isWritable}});
        };
        std::string workDir = m_spec.engine.workDir.empty() ? "/workspace" : m_spec.engine.workDir;
        if (m_profile.mountsProject && !m_place.isThisComputer)
            return onlyOnThisComputer("works in your repository");
        if (m_profile.mountsProject) {
            const std::string folder =
                m_spec.workspace.empty() ? "" : SP_TRY(m_place.checkFolder(m_spec.workspace, call));
            workDir = SP_TRY(m_place.checkFolder(SP_TRY(repositoryAround(folder)), call));
            bind(workDir, workDir, true);
        } else if (!m_spec.workspace.empty()) {
            bind(SP_TRY(m_place.checkFolder(m_spec.workspace, call)), workDir, true);
        } else if (!m_spec.provision) {
            m_settings.ownWorkDir = workDir;
            if (m_profile.hasReadOnlyRoot)
                m_settings.request["Volumes"][workDir] = Json::object();
        }
        m_settings.request["WorkingDir"] = workDir;

        for (const ProfileMount &mount : m_profile.mounts)
            bind(SP_TRY(m_place.checkMount(mount.source, call)), mount.target, mount.isWritable);
        for (const auto &[folder, size] : m_profile.memoryFolders)
            config()["Tmpfs"][folder] = fmt::format("rw,exec,nosuid,nodev,mode=1777,size={}", size);
        if (!m_spec.provision)
            addHome();
        return {};
    }

    [[nodiscard]] bool usesHostFolders() const
    {
        return JsonView(m_settings.request)["HostConfig"].has("Mounts") || m_profile.network.hasAllowlist();
    }

    /// Lets the sandbox use the folders that it is given, without changing their labels or owners.
    void fitToMounts()
    {
        if (m_engine.usesSelinux && usesHostFolders()) {
            config()["SecurityOpt"].push_back("label=disable");
            m_settings.weaknesses.emplace_back(
                "SELinux does not confine it, because the folders that it is given would have to be relabelled.");
        }
        const auto isWritable = [](JsonView mount) { return !mount["ReadOnly"].isTrue(); };
        const bool writesToHost =
            std::ranges::any_of(JsonView(m_settings.request)["HostConfig"]["Mounts"].items(), isWritable);
        if (m_engine.remapsUsers && (writesToHost || m_profile.network.hasAllowlist())) {
            config()["UsernsMode"] = "host";
            m_settings.weaknesses.emplace_back(
                "The engine's userns-remap is off for it, because it could not use this computer's folders otherwise.");
        }

        // Without root, any other user than 0 is one of the account's subordinate ids, which own none of its files.
        int user = 0;
        std::string group;
        if (!m_engine.isRootless || !writesToHost
            || !RE2::FullMatch(m_profile.user, R"((\d+)(?::(\d+))?)", &user, &group) || user == 0)
            return;
        if (m_engine.isPodman)
            config()["UsernsMode"] =
                fmt::format("keep-id:uid={},gid={}", user, group.empty() ? std::to_string(user) : group);
        else
            m_settings.weaknesses.push_back(fmt::format(
                "On rootless Docker, the user {} cannot write to your folders. A profile with the user “host” can.",
                user));
    }

    /// No image has the home folder that the built-in profiles name. It is made on disk, so that it outlasts a stop.
    void addHome()
    {
        const std::string home = "/home/sandbox";
        const auto named = m_profile.environment.find("HOME");
        if (named == m_profile.environment.end() || named->second != home)
            return;
        const JsonView config = JsonView(m_settings.request)["HostConfig"];
        const auto coversHome = [&home](JsonView mount) { return path::isWithin(home, mount["Target"].text()); };
        if (config["Tmpfs"].has(home) || std::ranges::any_of(config["Mounts"].items(), coversHome))
            return;
        m_settings.foldersToOpen.push_back(home);
        if (m_profile.hasReadOnlyRoot)
            m_settings.request["Volumes"][home] = Json::object();
    }

    Failure onlyOnThisComputer(std::string_view what) const
    {
        return fail(ErrorKind::Unsupported,
                    fmt::format("The profile {} {}, so it needs an engine on this computer.", m_profile.name, what));
    }

    const SandboxSpec &m_spec;
    Profile m_profile;
    const EngineTraits &m_engine;
    const EnginePlace &m_place;
    ContainerSettings m_settings;
};

bool isThisKernel(const std::string &release)
{
    utsname ours{};
    return release.empty() || (uname(&ours) == 0 && release == static_cast<const char *>(ours.release));
}

} // namespace

Result<EngineTraits> EngineTraits::of(EngineClient &client, const Call &call)
{
    const Json answer = SP_TRY(client.get("/info", call));
    const JsonView info = answer;
    const std::string security = joined(info["SecurityOptions"].texts(), " ");
    EngineTraits traits{
        .isPodman = SP_TRY(client.version(call)).isPodman,
        .isRootless = info["Rootless"].isTrue() || contains(security, "name=rootless"),
        .isInVirtualMachine = contains(info["OperatingSystem"].text(), "Docker Desktop")
                              || (client.isOnThisComputer() && !isThisKernel(info["KernelVersion"].text())),
        .remapsUsers = contains(security, "name=userns"),
        .usesSelinux = contains(security, "name=selinux"),
        .runsLinux = info["OSType"].text() != "windows",
        .limitsMemory = info["MemoryLimit"].isTrue(),
        .limitsSwap = info["SwapLimit"].isTrue(),
        .limitsCpus = info["CpuCfsQuota"].isTrue(),
        // Older engines enforce it without saying so.
        .limitsProcesses = !info.has("PidsLimit") || info["PidsLimit"].isTrue(),
        .cpus = static_cast<int>(info["NCPU"].integer().value_or(1)),
        .usualRuntime = info["DefaultRuntime"].text(),
    };
    for (const auto &[name, path] : info["Runtimes"].textMap())
        traits.runtimes.push_back(name);

    // Podman reports what the kernel has under cgroup v1. Without root, it can use only what has been delegated to it.
    if (traits.isPodman && info["CgroupVersion"].text() == "2") {
        const Json own = traits.isRootless ? SP_TRY(client.get("/libpod/info", call)) : Json();
        const auto controls = [&](const char *name) {
            return !traits.isRootless
                   || std::ranges::count(JsonView(own)["host"]["cgroupControllers"].texts(), name) > 0;
        };
        traits.limitsMemory = traits.limitsSwap = controls("memory");
        traits.limitsCpus = controls("cpu");
        traits.limitsProcesses = controls("pids");
    } else if (traits.isPodman && traits.isRootless) {
        traits.limitsMemory = traits.limitsSwap = traits.limitsCpus = traits.limitsProcesses = false;
    }
    return traits;
}

Result<void> EngineTraits::checkMode() const
{
    if (!runsLinux)
        return fail(ErrorKind::Unsupported, "This engine runs Windows containers.", {},
                    "Switch it to Linux containers.");
    return {};
}

Result<ContainerSettings> containerSettingsFor(const SandboxSpec &spec, const EngineTraits &engine,
                                               const EnginePlace &place, const Call &call)
{
    return SettingsBuilder(spec, engine, place).build(call);
}

} // namespace sandpiper::engine
