#include "core/backends/local/bubblewrap.h"

#include "core/backends/common/observer_folder.h"
#include "core/backends/local/bubblewrap_options.h"
#include "core/backends/local/local_profile.h"
#include "core/backends/local/protocol.h"
#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gateway/door.h"
#include "core/gateway/gateway.h"
#include "core/git/private_git.h"
#include "core/model/hosts/host_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <glob.h>
#include <unistd.h>

namespace sandpiper::local {
namespace {

using Arguments = std::vector<std::string>;

constexpr std::uint64_t scratchSize = 512 * mebibyte;
constexpr const char *initInside = "/.sandpiper-init";

/// What programs need from /etc and that says nothing about this computer's users, network or keys.
std::vector<std::string> harmlessSettings()
{
    glob_t matches{};
    glob("/etc/{alternatives,debian_version,fonts,inputrc,java-*,ld.so.cache,ld.so.conf,ld.so.conf.d,localtime,"
         "mime.types,os-release,protocols,python3*,services,ssl/certs,ssl/openssl.cnf,terminfo,vim}",
         GLOB_BRACE, nullptr, &matches);
    std::vector<std::string> found(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    globfree(&matches);
    std::erase_if(found, [](const std::string &file) { return !fileExists(file); });
    return found;
}

void addSandboxMounts(BubblewrapOptions &options, const std::vector<Mount> &mounts, const Profile &profile)
{
    for (const Mount &mount : mounts) {
        std::error_code ignored;
        const std::string linked = std::filesystem::read_symlink(mount.source, ignored);
        // A file of the system is copied, which is quicker. Any other must be a mount point, so that it stays.
        const bool isFile =
            mount.source.starts_with("/etc/") && std::filesystem::is_regular_file(mount.source, ignored);
        if (mount.kind == "tmpfs")
            options.add({"--size", std::to_string(memoryFoldersOf(profile).at(mount.target)), "--tmpfs", mount.target});
        else if (!linked.empty() && path::parent(mount.target) == "/" && !mount.writable)
            options.add({"--symlink", linked, mount.target});
        else if (Descriptor file(isFile ? open(mount.source.c_str(), O_RDONLY | O_CLOEXEC) : -1); file)
            options.addCopy(std::move(file), mount.target);
        else
            options.add({mount.writable ? "--bind" : "--ro-bind", mount.source, mount.target});
    }
}

/// Covers what is private although it lies under /usr.
void hidePrivateFolders(BubblewrapOptions &options, const HostContext &context)
{
    const Folders &own = context.folders;
    for (const std::string &folder :
         {own.settings, own.data, own.state, context.environment.home(), std::string("/usr/local/etc")}) {
        const std::string real = realPath(folder).value_or("");
        if (real.starts_with("/usr/") && real != "/usr/bin" && real != "/usr/sbin")
            options.add({"--tmpfs", real, "--remount-ro", real});
    }
}

/// Gives the sandbox accounts and host names of its own instead of this computer's.
Result<void> addIdentity(BubblewrapOptions &options, const std::string &name)
{
    const std::string account = fmt::format("sandbox:x:{}:{}::{}:/bin/sh\n", getuid(), getgid(), localHome);
    SP_TRY(options.addFile(account + "nobody:x:65534:65534::/:/bin/false\n", "/etc/passwd"));
    SP_TRY(options.addFile(fmt::format("sandbox:x:{}:\nnogroup:x:65534:\n", getgid()), "/etc/group"));
    return options.addFile(fmt::format("127.0.0.1 localhost {}\n::1 localhost\n", name), "/etc/hosts");
}

Result<BubblewrapOptions> bubblewrapOptionsFor(const SandboxFolder &folder, const SandboxRecord &record,
                                               const std::string &init, const HostContext &context)
{
    BubblewrapOptions options;
    // Each namespace is named: --unshare-all would carry on without a user namespace.
    options.add({"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"});
    options.add({"--unshare-cgroup-try", "--disable-userns", "--new-session", "--as-pid-1"});
    options.add({"--clearenv", "--cap-drop", "ALL", "--hostname", folder.name()});
    options.add({"--proc", "/proc", "--dev", "/dev"});
    SP_TRY(addIdentity(options, folder.name()));
    addSandboxMounts(options, SP_TRY(sandboxMounts(folder, record, context)), record.profile);
    hidePrivateFolders(options, context);
    for (const Fact &variable : sandboxEnvironment(record.profile))
        options.add({"--setenv", variable.name, variable.value});
    if (record.profile.network.kind != NetworkAccess::None)
        options.add({"--ro-bind", folder.file("gateway"), door::folder});
    const std::string observer = SP_TRY(prepareObserverFolder(folder.file("observer")));
    options.add({"--ro-bind", observer, observerMountPoint});
    options.add({"--ro-bind", init, initInside});
    options.add({"--remount-ro", "/dev", "--remount-ro", "/", "--chdir", std::string(localWorkDir)});
    return options;
}

} // namespace

std::map<std::string, std::uint64_t> memoryFoldersOf(const Profile &profile)
{
    std::map<std::string, std::uint64_t> folders = profile.memoryFolders;
    // Their files count towards the memory limit, and must leave room for programs.
    const std::uint64_t size = std::min(scratchSize, profile.limits.memory.value_or(UINT64_MAX) / 4);
    folders.insert({{"/tmp", size}, {"/dev/shm", size}});
    return folders;
}

Result<std::vector<Mount>> sandboxMounts(const SandboxFolder &folder, const SandboxRecord &record,
                                         const HostContext &context)
{
    const Profile &profile = record.profile;
    std::vector<Mount> mounts = {{std::string(localWorkDir), folder.workspace(record), "bind", true}};
    if (!profile.memoryFolders.contains(std::string(localHome)))
        mounts.push_back({std::string(localHome), folder.home(), "bind", true});
    for (const char *system : {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}) {
        if (fileExists(system))
            mounts.push_back({system, system, "bind", false});
    }
    for (const auto &[scratch, size] : memoryFoldersOf(profile))
        mounts.push_back({scratch, formatSize(size) + " of memory", "tmpfs", true});
    for (const std::string &setting : harmlessSettings())
        mounts.push_back({setting, setting, "bind", false});
    // A program may have been upgraded or uninstalled since, or a link put in its place. The files are still wanted.
    for (const ProfileMount &mount : record.provided) {
        if (realPath(mount.source) == mount.source)
            mounts.push_back({mount.target, mount.source, "bind", false});
    }
    for (const ProfileMount &mount : profile.mounts)
        mounts.push_back({mount.target, mount.source, "bind", mount.isWritable});
    std::ranges::copy(SP_TRY(PrivateGit(context.folders.data, record.id).load()).mounts, std::back_inserter(mounts));
    return mounts;
}

std::vector<Fact> sandboxEnvironment(const Profile &profile)
{
    std::map<std::string, std::string> values = profile.environment;
    values.insert(
        {{"HOME", std::string(localHome)}, {"LANG", "C.UTF-8"}, {"PATH", std::string(localPath)}, {"USER", "sandbox"}});
    if (profile.network.kind != NetworkAccess::None)
        values = gateway::withVariables(std::move(values));
    std::vector<Fact> variables;
    variables.reserve(values.size());
    for (const auto &[name, value] : values)
        variables.push_back({name, value});
    return variables;
}

std::vector<std::string> sandboxFittings()
{
    return {initInside, door::folder, observerMountPoint};
}

Result<void> launchSandbox(const SandboxFolder &folder, const SandboxRecord &record, const CgroupPlacement &placement,
                           const HostContext &context, const Call &call)
{
    const std::optional<std::string> bwrap = context.environment.findProgram("bwrap");
    if (!bwrap)
        return fail(ErrorKind::Unsupported, "Built-in sandboxes need bubblewrap, which is not installed.", {},
                    "Install the package “bubblewrap”.");
    const std::string init = SP_TRY(findHelper("sandpiper-init"));
    BubblewrapOptions options = SP_TRY(bubblewrapOptionsFor(folder, record, init, context));
    const std::string optionsFile = SP_TRY(options.finish());

    Arguments arguments = {init, "--detach"};
    arguments.insert(arguments.end(), placement.words.begin(), placement.words.end());
    arguments.insert(arguments.end(), {*bwrap, "--args", optionsFile});
    if (record.profile.network.kind != NetworkAccess::None) {
        const SessionInfo session{.host = std::string(localHostName), .id = record.id, .name = folder.name()};
        SP_TRY(gateway::launch(gatewayOf(folder, record, context), session, context.environment));
        arguments.emplace_back(door::program);
    }
    arguments.emplace_back(initInside);

    Descriptor socket = SP_TRY(folder.bindSocket());
    Pipe output = SP_TRY(makePipe());
    std::vector<int> descriptors = {-1, output.writeEnd.get(), output.writeEnd.get(), socket.get()};
    std::ranges::transform(options.files(), std::back_inserter(descriptors), &Descriptor::get);
    SP_TRY(runInOwnSession(arguments, descriptors));
    socket.close();
    output.writeEnd.close();

    std::string said;
    const Call waiting = call.within(20s);
    while (!said.ends_with(init_protocol::readyLine)) {
        std::array<char, kibibyte> buffer;
        const size_t count = SP_TRY(readSome(output.readEnd.get(), buffer, waiting));
        if (count == 0)
            return explainLaunchFailure(std::string(trimmed(said)), "/proc/sys");
        said.append(buffer.data(), count);
    }
    return {};
}

Failure explainLaunchFailure(const std::string &complaint, const std::string &kernelSettings)
{
    const auto settingIs = [&](std::string_view name, std::string_view value) {
        return trimmed(readFile(path::join(kernelSettings, name), kibibyte).value_or("")) == value;
    };
    const auto impossible = [&](std::string why, std::string remedy) {
        return fail(ErrorKind::Unsupported, "No sandbox can be made here: " + std::move(why) + ".", complaint,
                    std::move(remedy) + " Or use Docker or Podman instead.");
    };

    if (contains(complaint, "Unknown option"))
        return impossible("bubblewrap is too old", "Install version 0.8 or later.");
    const bool aboutNamespaces = contains(complaint, "namespace") || contains(complaint, "uid map")
                                 || contains(complaint, "Operation not permitted");
    if (!aboutNamespaces)
        return fail(ErrorKind::Failed, "The sandbox could not be started.", complaint);

    if (settingIs("kernel/apparmor_restrict_unprivileged_userns", "1"))
        return impossible("AppArmor keeps bubblewrap from making user namespaces",
                          "To allow it with Ubuntu's own profile, run "
                              + findHelper("allow-sandboxes").value_or("installer/allow-sandboxes")
                              + " in a terminal.");
    if (settingIs("kernel/unprivileged_userns_clone", "0"))
        return impossible("user namespaces are turned off for ordinary users",
                          "An administrator can run: sysctl kernel.unprivileged_userns_clone=1.");
    if (settingIs("user/max_user_namespaces", "0"))
        return impossible("user namespaces are turned off",
                          "An administrator can run: sysctl user.max_user_namespaces=15000.");
    return impossible("bubblewrap is not allowed to make namespaces",
                      "If Sandpiper is running in a container or a chroot, run it outside.");
}

} // namespace sandpiper::local
