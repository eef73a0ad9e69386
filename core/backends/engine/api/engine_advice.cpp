#include "core/backends/engine/api/engine_advice.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

namespace sandpiper::engine {
namespace {

std::string howToInstallPodman(const Environment &environment)
{
    for (const char *command : {"apt-get install", "dnf install", "zypper install", "pacman -S", "apk add"}) {
        if (environment.findProgram(split(command, ' ').front()))
            return std::string("Install Podman, which runs without root: ")
                   + (environment.findProgram("sudo") ? "sudo " : "") + command + " podman";
    }
    return "Install Podman or Docker, or use the built-in host, “local”.";
}

std::string howToStart(const std::string &socket, const Environment &environment, const std::string &systemRoot)
{
    const bool hasSystemd = fileExists(path::join(systemRoot, "run/systemd/system"));
    const bool isUsers = socket.starts_with("/run/user/");
    const std::string asRoot = environment.findProgram("sudo") ? "sudo " : "";
    const std::string systemctl = isUsers ? "systemctl --user" : asRoot + "systemctl";
    if (contains(socket, "podman")) {
        if (hasSystemd && socket.starts_with("/run/"))
            return "Start Podman's service: " + systemctl + " enable --now podman.socket";
        return "Start Podman's service: "
               + commandLine({"podman", "system", "service", "--time=0", "unix://" + socket});
    }
    if (socket.ends_with("/.docker/desktop/docker.sock"))
        return "Start Docker Desktop.";
    if (hasSystemd && socket.ends_with("/docker.sock"))
        return "Start Docker: " + systemctl + " start docker";
    if (fileExists(path::join(systemRoot, "etc/init.d/docker")) && socket.ends_with("/run/docker.sock"))
        return "Start Docker: " + asRoot + "/etc/init.d/docker start";
    return "Check that the engine is running, and that this is its socket.";
}

} // namespace

Diagnosis diagnoseUnreachable(Error error, const std::string &socket, const Environment &environment,
                              const std::string &systemRoot)
{
    Diagnosis diagnosis{Diagnosis::Other, std::move(error)};
    const auto advise = [&diagnosis](Diagnosis::Kind kind, std::string remedy) {
        diagnosis.kind = kind;
        if (diagnosis.problem.remedy.empty())
            diagnosis.problem.remedy = std::move(remedy);
    };
    const bool hasPodman = environment.findProgram("podman").has_value();
    const bool isInstalled = contains(socket, "podman")
                                 ? hasPodman
                                 : environment.findProgram("docker") || environment.findProgram("dockerd");
    if (diagnosis.problem.kind == ErrorKind::Denied && !socket.empty())
        advise(Diagnosis::NotPermitted,
               "Ask an administrator, or use an engine of your own. "
                   + (hasPodman ? howToStart(path::join(environment.get("XDG_RUNTIME_DIR"), "podman/podman.sock"),
                                             environment, systemRoot)
                                : howToInstallPodman(environment)));
    else if (diagnosis.problem.kind != ErrorKind::Unreachable)
        return diagnosis;
    else if (socket.empty())
        advise(Diagnosis::NotRunning, "Check that the engine is running.");
    else if (openFolder(socket))
        advise(Diagnosis::Other,
               "That is a folder. To add its subfolders as workspaces, start its address with file://.");
    else if (!isInstalled && !fileExists(socket))
        advise(Diagnosis::NotInstalled, "That engine is not installed here. " + howToInstallPodman(environment));
    else
        advise(Diagnosis::NotRunning, howToStart(socket, environment, systemRoot));
    return diagnosis;
}

} // namespace sandpiper::engine
