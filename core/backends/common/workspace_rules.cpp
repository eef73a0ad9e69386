#include "core/backends/common/workspace_rules.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <algorithm>
#include <filesystem>

namespace sandpiper {
namespace {

/// Resolves the links in as much of the path as exists.
std::string asItWouldResolve(const std::string &folder)
{
    std::error_code error;
    const std::filesystem::path real = std::filesystem::weakly_canonical(folder, error);
    return path::resolve("/", error ? folder : real.string());
}

/// `resolve` returns a path with its links resolved.
Result<std::string> checkPlace(const std::string &real, const std::string &home, const std::vector<std::string> &ours,
                               const std::function<std::string(const std::string &)> &resolve)
{
    const auto refuse = [&real](const std::string &why) {
        return fail(ErrorKind::Denied, printable(real) + " cannot be a workspace: " + why + ".", {},
                    "Choose a folder that holds only the project.");
    };
    // A link on the way to a place is as good as the place: a sandbox could point it elsewhere.
    const auto holds = [&](const std::string &place) {
        return path::isWithin(resolve(place), real) || path::isWithin(place, real);
    };
    const auto overlaps = [&](const std::string &place) {
        return holds(place) || path::isWithin(real, resolve(place));
    };

    if (real == "/")
        return refuse("it is the whole computer");
    if (holds(home))
        return refuse("the sandbox would have your whole home folder");
    if (overlaps(home + "/.ssh") || overlaps(home + "/.gnupg"))
        return refuse("the sandbox would have your keys");
    if (std::ranges::any_of(ours, overlaps))
        return refuse("the sandbox would have Sandpiper's own settings and records");
    if (overlaps("/tmp/.X11-unix"))
        return refuse("the sandbox could reach your display through it");

    // Removable disks are mounted under /run/media; the rest of /run is sockets.
    const bool removableDisk = path::isWithin(real, "/run/media");
    for (const char *system : {"/boot", "/dev", "/etc", "/proc", "/run", "/sys", "/usr/bin", "/usr/lib", "/usr/sbin"}) {
        if (!removableDisk && overlaps(system))
            return refuse("it is part of the system");
    }
    return real;
}

} // namespace

Result<std::string> checkWorkspace(const std::string &folder, const HostContext &context)
{
    SP_TRY(openFolder(SP_TRY(realPath(context.environment.expandHome(folder)))));
    return checkMountSource(folder, context);
}

Result<std::string> checkMountSource(const std::string &source, const HostContext &context)
{
    const std::string real = SP_TRY(realPath(context.environment.expandHome(source)));
    // Even read-only, a socket or a device would lead out of the sandbox.
    if (std::error_code ignored; !std::filesystem::is_regular_file(real, ignored))
        SP_TRY(openFolder(real));
    const Folders &own = context.folders;
    return checkPlace(real, context.environment.home(), {own.settings, own.data, own.state}, asItWouldResolve);
}

Result<std::string> checkRemoteWorkspace(const std::string &real, const std::string &home)
{
    return checkPlace(real, home, {}, std::identity());
}

Result<std::string> repositoryAround(const std::string &realFolder)
{
    if (realFolder.empty())
        return fail(ErrorKind::Invalid, "This profile needs a git repository.", {},
                    "Choose a folder inside a repository as the workspace.");
    for (std::string folder = realFolder; folder != "/"; folder = path::parent(folder)) {
        if (fileExists(path::join(folder, ".git")))
            return folder;
    }
    return fail(ErrorKind::Invalid, printable(realFolder) + " is not in a git repository.", {},
                "Choose a folder inside a repository, or another profile.");
}

} // namespace sandpiper
