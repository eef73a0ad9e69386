#pragma once

#include "core/backends/local/protocol.h"

#include <map>
#include <sys/types.h>

namespace sandpiper {

/// Starts commands on request, reaps every orphan, and ends a command whose client has gone.
class Supervisor
{
public:
    int serve();

private:
    struct Job
    {
        pid_t leader = 0; ///< Also its session's id. Zero before it starts and after it ends.
        bool onTerminal = false;
    };

    void handle(int connection);
    void launch(int connection, const init_protocol::Message &request);
    void reap();
    /// Ends a job, and returns whether all of its processes are gone.
    static bool end(const Job &job);
    [[noreturn]] static void stopSandbox();

    std::map<int, Job> m_jobs; ///< By connection.
    int m_killScore = -1;      ///< This process's oom_score_adj.
};

} // namespace sandpiper
