// sandpiper-init: the first process of a built-in sandbox, which starts everything else in it.
//
//   sandpiper-init                        serves the inherited socket; must be process 1
//   sandpiper-init --detach PROGRAM ARG…  starts PROGRAM so that it outlives the caller, and returns at once

#include "core/backends/local/init/supervisor.h"

#include <cstdio>
#include <string_view>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 2 && std::string_view(argv[1]) == "--detach") {
        const pid_t child = fork();
        if (child > 0)
            return 0;
        if (child == 0)
            execv(argv[2], argv + 2);
        std::perror(argv[2]);
        return 1;
    }

    // Stopping signals every process in sight, which is only right inside a sandbox.
    if (getpid() != 1) {
        std::fputs("sandpiper-init is started by Sandpiper, inside a sandbox.\n", stderr);
        return 2;
    }
    return sandpiper::Supervisor().serve();
}
