#pragma once

#include "core/base/threads/workers.h"
#include "tests/support/front_door.h"

namespace sandpiper::test {

/// A relay on loopback that stands for distance. It queues without limit, like the worst of routers.
class LongLine
{
public:
    struct Quality
    {
        Milliseconds roundTrip{};
        double bytesPerSecond = 0; ///< Zero for no limit.
    };

    LongLine(int serverPort, Quality quality);
    ~LongLine();

    [[nodiscard]] int port() const { return m_listener.port; }

private:
    void accept(int serverPort);
    void carry(int from, int to) const;

    Quality m_quality;
    Listener m_listener = listenOnLoopback();
    std::stop_source m_stop;
    Workers m_threads;
};

} // namespace sandpiper::test
