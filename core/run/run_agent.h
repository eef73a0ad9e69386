#pragma once

#include "core/gate/fleet.h"
#include "core/gate/session_terminals.h"

namespace sandpiper::run {

/// Asks for a program to be run in a new sandbox. Each list is as a person would type it.
struct RunRequest
{
    static constexpr std::string_view usualProfile = "agent";

    std::string host = std::string(localHostName);
    std::vector<std::string> argv;
    std::string name;       ///< Generated if empty.
    std::string folder;     ///< The project, or a folder in its repository in which the program is to start.
    bool isInPlace = false; ///< The sandbox shares the folder, and gets no copy.
    std::string profile = std::string(usualProfile);
    std::string image;
    std::optional<Runtime> runtime;     ///< In place of an image.
    std::vector<std::string> allowed;   ///< Places.
    std::vector<std::string> variables; ///< NAME or NAME=VALUE.
    std::vector<std::string> keys;      ///< NAME=URL.
    std::vector<std::string> included;  ///< Ignored files to copy all the same, from `folder`.
    std::vector<std::string> mounts;    ///< As in a profile.
    std::vector<std::string> programs;  ///< Others of this computer that the sandbox is to have.
    std::string searchPath;             ///< Where programs are looked for, if not in PATH.
};

struct RunningAgent
{
    NewSession session; ///< Its notes also say what is unusual about this run.
    keeper::Attachment terminal;
};

/// Returns PATH as the user's interactive shell sets it. A window that the desktop has started lacks what nvm and its
/// like add there.
[[nodiscard]] std::string searchPathOfShell(const Environment &environment, const Call &call);

/// Returns the repository that this process was started in, if a sandbox may have it.
[[nodiscard]] Result<std::string> startingRepository(const Fleet &fleet);

/// Succeeds if agents can be run on this host, and otherwise fails with the reason. Does no I/O.
[[nodiscard]] Result<void> checkRunsAgents(const HostHandle &host);

/// Makes the sandbox and starts the program on a kept terminal, or leaves nothing behind.
[[nodiscard]] Result<RunningAgent> runAgent(const Fleet &fleet, const RunRequest &request, const keeper::Viewer &viewer,
                                            const ImageProgressSink &progress, const Call &call);

} // namespace sandpiper::run
