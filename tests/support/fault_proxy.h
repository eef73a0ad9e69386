#pragma once

#include "core/base/threads/workers.h"
#include "tests/support/front_door.h"

#include <atomic>

namespace sandpiper::test {

enum class Fault {
    None,
    Refused,
    Reset,
    Silent,     ///< Connections are taken and stay open, and nothing passes.
    Trickle,    ///< Answers come one byte at a time.
    CutShort,   ///< Half of the first answer, then the end.
    Oversized,  ///< An answer that never ends.
    Corrupted,  ///< A bit is flipped in each piece of an answer.
    WrongTypes, ///< For HTTP: the real answers, with some of their JSON values swapped for ones of other types.
    LostAnswer, ///< For HTTP: a request other than GET is carried out, and then its connection is reset.
};

/// A relay on loopback to a real server, which can be made to fail in each of those ways.
class FaultProxy
{
public:
    /// `server` is a unix:// or http:// URL on this computer.
    explicit FaultProxy(std::string server);
    ~FaultProxy();

    [[nodiscard]] int port() const { return m_port; }

    /// The connections that are open are reset, unless the fault is Silent or LostAnswer.
    void inject(Fault fault);

    [[nodiscard]] int answersLost() const { return m_answersLost; }

private:
    void listenAgain();
    void relay(const Descriptor &client, const Call &call);
    [[nodiscard]] Result<Descriptor> connectToServer(const Call &call) const;
    [[nodiscard]] Result<void> carry(int client, int server, const Call &call);

    std::string m_server;
    int m_port;
    std::atomic<Fault> m_fault = Fault::None;
    std::atomic<int> m_answersLost = 0;
    std::atomic<unsigned> m_connections = 0;

    std::mutex m_mutex;
    std::stop_source m_breakOff;
    Workers m_relays;
    std::jthread m_listening;
};

} // namespace sandpiper::test
