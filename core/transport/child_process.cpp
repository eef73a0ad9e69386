#include "core/transport/child_process.h"

#include "core/base/descriptor.h"
#include "core/base/text.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

namespace sandpiper {

Result<void> runInOwnSession(std::vector<std::string> argv, const std::vector<int> &descriptors)
{
    const int count = static_cast<int>(descriptors.size());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    // Copied out of the way first, so that putting one in its place cannot overwrite another.
    std::vector<Descriptor> copies;
    for (int number = 0; number < count; ++number) {
        if (descriptors[number] < 0) {
            posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
        } else {
            copies.emplace_back(fcntl(descriptors[number], F_DUPFD_CLOEXEC, count));
            posix_spawn_file_actions_adddup2(&actions, copies.back().get(), number);
        }
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, count);
    posix_spawn_file_actions_addchdir_np(&actions, "/");

    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    std::vector<char *> pointers;
    pointers.reserve(argv.size() + 1);
    for (std::string &argument : argv)
        pointers.push_back(argument.data());
    pointers.push_back(nullptr);
    char *noEnvironment[] = {nullptr};

    pid_t child = 0;
    const int problem = posix_spawn(&child, pointers[0], &actions, &attributes, pointers.data(), noEnvironment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (problem != 0)
        return failSystem("Could not start " + printable(argv[0]), problem);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR)
        continue;
    return {};
}

} // namespace sandpiper
