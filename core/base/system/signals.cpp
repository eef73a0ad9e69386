#include "core/base/system/signals.h"

#include "core/base/system/descriptor.h"

#include <csignal>
#include <sys/signalfd.h>

namespace sandpiper {

SignalListener::SignalListener(const std::vector<int> &signals, std::function<void(int)> handler)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    for (const int signal : signals) {
        sigaddset(&wanted, signal);
        blockSignal(signal);
    }
    m_thread = std::jthread([wanted, handler = std::move(handler)](const std::stop_token &stop) {
        const Descriptor arrivals(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
        signalfd_siginfo arrival{};
        while (readSome(arrivals.get(), {reinterpret_cast<char *>(&arrival), sizeof(arrival)}, {.stop = stop}))
            handler(static_cast<int>(arrival.ssi_signo));
    });
}

void blockSignal(int signal)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, signal);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

} // namespace sandpiper
