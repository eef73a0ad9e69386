#pragma once

#include <functional>
#include <thread>
#include <vector>

namespace sandpiper {

/// Handles signals on a thread of its own, where anything may be called. Threads started afterwards do not get them.
class SignalListener
{
public:
    SignalListener(const std::vector<int> &signals, std::function<void(int signal)> handler);

private:
    std::jthread m_thread;
};

/// Keeps a signal from this thread and those it starts, so that it waits for a SignalListener.
void blockSignal(int signal);

} // namespace sandpiper
