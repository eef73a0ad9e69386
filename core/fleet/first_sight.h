#pragma once

#include "core/fleet/board.h"

#include <thread>

namespace sandpiper {

/// For as long as it lives, takes a checkpoint of each of a host's sessions that has none, on a thread of its own.
class FirstSight
{
public:
    FirstSight(std::shared_ptr<HostHandle> host, Board &board);

private:
    void run(const std::stop_token &stop);
    void lookAt(const SessionInfo &info, const Call &call);

    std::shared_ptr<HostHandle> m_host;
    Board &m_board;
    std::map<std::string, Deadline> m_dueAt; ///< By session. Never, once it has a checkpoint.
    std::map<std::string, Milliseconds> m_pauses;
    std::jthread m_thread;
};

} // namespace sandpiper
