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

/// Blocks a signal in this thread and the threads that it starts, so that it stays pending for a SignalListener.
void blockSignal(int signal);

} // namespace sandpiper
