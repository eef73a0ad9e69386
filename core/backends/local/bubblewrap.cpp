#include "core/backends/local/bubblewrap.h"

#include "core/backends/local/protocol.h"
#include "core/base/disk.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gateway/door.h"
#include "core/gateway/gateway.h"
#include "core/model/host_config.h"
#include "core/transport/child_process.h"

#include <fmt/format.h>

#include <filesystem>
#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

namespace sandpiper {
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

std::map<std::string, std::uint64_t> memoryFoldersOf(const Profile &profile)
{
    std::map<std::string, std::uint64_t> folders = profile.memoryFolders;
    folders.insert({{"/tmp", scratchSize}, {"/dev/shm", scratchSize}});
    return folders;
}

void addSandboxMounts(Arguments &arguments, const std::string &workspace, const Profile &profile)
{
    for (const Mount &mount : sandboxMounts(workspace, profile)) {
        std::error_code notALink;
        const std::string target = std::filesystem::read_symlink(mount.source, notALink);
        if (mount.kind == "tmpfs")
            arguments.insert(arguments.end(), {"--size", std::to_string(memoryFoldersOf(profile).at(mount.target)),
                                               "--tmpfs", mount.target});
        else if (!notALink && path::parent(mount.target) == "/" && !mount.writable)
            arguments.insert(arguments.end(), {"--symlink", target, mount.target});
        else
            arguments.insert(arguments.end(), {mount.writable ? "--bind" : "--ro-bind", mount.source, mount.target});
    }
}

/// Covers what is private although it lies under /usr.
void hidePrivateFolders(Arguments &arguments, const HostContext &context)
{
    const Folders &own = context.folders;
    for (const std::string &folder :
         {own.settings, own.data, own.state, context.environment.home(), std::string("/usr/local/etc")}) {
        const std::string real = realPath(folder).value_or("");
        if (real.starts_with("/usr/") && real != "/usr/bin" && real != "/usr/sbin")
            arguments.insert(arguments.end(), {"--tmpfs", real, "--remount-ro", real});
    }
}

/// Gives the sandbox accounts and host names of its own instead of this computer's.
Result<void> addIdentity(Arguments &arguments, const SandboxFolder &folder)
{
    const std::pair<std::string, std::string> files[] = {
        {"passwd",
         fmt::format("sandbox:x:{}:{}::/tmp/home:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", getuid(), getgid())},
        {"group", fmt::format("sandbox:x:{}:\nnogroup:x:65534:\n", getgid())},
        {"hosts", fmt::format("127.0.0.1 localhost {}\n::1 localhost\n", folder.name())},
    };
    for (const auto &[name, contents] : files) {
        const std::string file = folder.file(name);
        if (readFile(file, kibibyte) != contents)
            SP_TRY(savePrivateFile(file, contents));
        arguments.insert(arguments.end(), {"--ro-bind", file, "/etc/" + name});
    }
    return {};
}

Result<Arguments> bubblewrapOptions(const SandboxFolder &folder, const SandboxRecord &record, const std::string &init,
                                    const HostContext &context)
{
    // Each namespace is named: --unshare-all would carry on without a user namespace.
    Arguments options = {"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"};
    options.insert(options.end(), {"--unshare-cgroup-try", "--disable-userns", "--new-session", "--as-pid-1"});
    options.insert(options.end(), {"--clearenv", "--cap-drop", "ALL", "--hostname", folder.name()});
    options.insert(options.end(), {"--proc", "/proc", "--dev", "/dev"});
    addSandboxMounts(options, folder.workspace(record), record.profile);
    hidePrivateFolders(options, context);
    SP_TRY(addIdentity(options, folder));
    for (const Fact &variable : sandboxEnvironment(record.profile))
        options.insert(options.end(), {"--setenv", variable.name, variable.value});
    if (record.profile.network.kind != NetworkAccess::None)
        options.insert(options.end(), {"--ro-bind", folder.file("gateway"), door::folder});
    options.insert(options.end(), {"--dir", "/tmp/home", "--ro-bind", init, initInside});
    options.insert(options.end(), {"--remount-ro", "/dev", "--remount-ro", "/", "--chdir", std::string(localWorkDir)});
    return options;
}

/// On a command line, other users could read them, and systemd-run would expand each $.
Result<Descriptor> asOptionsFile(const Arguments &options)
{
    Descriptor file(memfd_create("options", MFD_CLOEXEC));
    const std::string bytes = joined(options, {"\0", 1}) + '\0';
    if (pwrite(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        return failSystem("Could not start bubblewrap", errno);
    return file;
}

} // namespace

std::vector<Mount> sandboxMounts(const std::string &workspace, const Profile &profile)
{
    std::vector<Mount> mounts = {{std::string(localWorkDir), workspace, "bind", true}};
    for (const char *system : {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}) {
        if (fileExists(system))
            mounts.push_back({system, system, "bind", false});
    }
    for (const auto &[scratch, size] : memoryFoldersOf(profile))
        mounts.push_back({scratch, formatSize(size) + " of memory", "tmpfs", true});
    for (const std::string &setting : harmlessSettings())
        mounts.push_back({setting, setting, "bind", false});
    for (const ProfileMount &mount : profile.mounts)
        mounts.push_back({mount.target, mount.source, "bind", mount.isWritable});
    return mounts;
}

std::vector<Fact> sandboxEnvironment(const Profile &profile)
{
    std::map<std::string, std::string> values = profile.environment;
    values.insert({{"HOME", "/tmp/home"}, {"LANG", "C.UTF-8"}, {"PATH", std::string(localPath)}, {"USER", "sandbox"}});
    if (profile.network.kind != NetworkAccess::None) {
        for (const auto &[name, value] : gateway::variables())
            values[name] = value;
    }
    std::vector<Fact> variables;
    variables.reserve(values.size());
    for (const auto &[name, value] : values)
        variables.push_back({name, value});
    return variables;
}

std::vector<std::string> sandboxFittings()
{
    return {initInside, door::folder, "/etc/passwd", "/etc/group", "/etc/hosts"};
}

Result<void> launchSandbox(const SandboxFolder &folder, const SandboxRecord &record, const GroupEntrance &entrance,
                           const HostContext &context, const Call &call)
{
    const std::optional<std::string> bwrap = context.environment.findProgram("bwrap");
    if (!bwrap)
        return fail(ErrorKind::Unsupported, "Built-in sandboxes need bubblewrap, which is not installed.", {},
                    "Install the package “bubblewrap”.");
    const std::string init = SP_TRY(findHelper("sandpiper-init"));
    const Descriptor options = SP_TRY(asOptionsFile(SP_TRY(bubblewrapOptions(folder, record, init, context))));

    Arguments arguments = {init, "--detach"};
    arguments.insert(arguments.end(), entrance.words.begin(), entrance.words.end());
    arguments.insert(arguments.end(), {*bwrap, "--args", "4"});
    if (const NetworkAccess &network = record.profile.network; network.kind != NetworkAccess::None) {
        const SessionInfo session{.host = std::string(localHostName), .id = record.id, .name = folder.name()};
        SP_TRY(gateway::prepare(folder.file("gateway")));
        SP_TRY(gateway::launch(folder.file("gateway"), session, network, context.folders));
        arguments.emplace_back(door::program);
    }
    arguments.emplace_back(initInside);

    Descriptor socket = SP_TRY(folder.bindSocket());
    Pipe output = SP_TRY(makePipe());
    const int writeEnd = output.writeEnd.get();
    SP_TRY(runInOwnSession(arguments, {-1, writeEnd, writeEnd, socket.get(), options.get()}));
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
                          "Allow it with Ubuntu's own profile: sudo apt install apparmor-profiles && sudo cp "
                          "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo "
                          "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict.");
    if (settingIs("kernel/unprivileged_userns_clone", "0"))
        return impossible("user namespaces are turned off for ordinary users",
                          "An administrator can run: sysctl kernel.unprivileged_userns_clone=1.");
    if (settingIs("user/max_user_namespaces", "0"))
        return impossible("user namespaces are turned off",
                          "An administrator can run: sysctl user.max_user_namespaces=15000.");
    return impossible("bubblewrap is not allowed to make namespaces",
                      "If Sandpiper is running in a container or a chroot, run it outside.");
}

} // namespace sandpiper
