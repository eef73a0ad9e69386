// sandpiper-init: the first process of a built-in sandbox, which starts everything else in it.
//
//   sandpiper-init
//       serves the inherited socket; must be process 1
//   sandpiper-init --detach [--join FILE]… PROGRAM ARG…
//       starts PROGRAM in those control groups so that it outlives the caller, and returns at once

#include "core/backends/local/init/supervisor.h"

#include <cstdio>
#include <fcntl.h>
#include <string_view>
#include <unistd.h>

namespace {

int becomeProgram(char **words)
{
    for (; std::string_view(words[0]) == "--join" && words[1] && words[2]; words += 2) {
        if (write(open(words[1], O_WRONLY | O_CLOEXEC), "0", 1) != 1) {
            std::perror(words[1]);
            return 1;
        }
    }
    execv(words[0], words);
    std::perror(words[0]);
    return 1;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc > 2 && std::string_view(argv[1]) == "--detach") {
        const pid_t child = fork();
        if (child < 0)
            std::perror("sandpiper-init");
        return child == 0 ? becomeProgram(argv + 2) : 0;
    }

    // Stopping signals every process in sight, which is only right inside a sandbox.
    if (getpid() != 1) {
        std::fputs("sandpiper-init is started by Sandpiper, inside a sandbox.\n", stderr);
        return 2;
    }
    return sandpiper::Supervisor().serve();
}
