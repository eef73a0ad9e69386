#include "core/base/system/descriptor.h"

#include <algorithm>
#include <csignal>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace sandpiper {
namespace {

/// write(), with SIGPIPE held back on this thread so that the core needs no say over the process's signals.
ssize_t writeWithoutSignal(int descriptor, std::string_view bytes)
{
    sigset_t brokenPipe;
    sigset_t before;
    sigemptyset(&brokenPipe);
    sigaddset(&brokenPipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &brokenPipe, &before);

    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    const int reason = errno;
    // A write that was cut short raises the signal too.
    if (written < static_cast<ssize_t>(bytes.size())) {
        const timespec atOnce{};
        sigtimedwait(&brokenPipe, nullptr, &atOnce);
    }

    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    errno = reason;
    return written;
}

} // namespace

Descriptor::Descriptor(Descriptor &&other) noexcept
    : m_number(std::exchange(other.m_number, -1))
{}

Descriptor &Descriptor::operator=(Descriptor &&other) noexcept
{
    std::swap(m_number, other.m_number);
    return *this;
}

Descriptor::~Descriptor()
{
    // Callers report errno after temporaries of this type have gone.
    const int reason = errno;
    close();
    errno = reason;
}

void Descriptor::close()
{
    if (m_number >= 0)
        ::close(std::exchange(m_number, -1));
}

std::string Descriptor::procPath() const
{
    return "/proc/self/fd/" + std::to_string(m_number);
}

Result<Pipe> makePipe()
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return failSystem("Could not make a pipe", errno);
    return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<Descriptor> makeFileInMemory(std::string_view bytes)
{
    Descriptor file(memfd_create("sandpiper", MFD_CLOEXEC));
    if (pwrite(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        return failSystem("Could not make a file in memory", errno);
    return file;
}

void makeNonBlocking(int descriptor)
{
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

Result<void> waitUntilReady(std::span<pollfd> descriptors, const Call &call)
{
    SP_TRY(call.check());
    if (::poll(descriptors.data(), descriptors.size(), 0) > 0)
        return {};

    const Descriptor alarm(eventfd(0, EFD_CLOEXEC));
    if (!alarm)
        return failSystem("Could not wait", errno);
    const std::stop_callback ring(call.stop, [&alarm] { eventfd_write(alarm.get(), 1); });
    std::vector<pollfd> watched(descriptors.begin(), descriptors.end());
    watched.push_back({alarm.get(), POLLIN, 0});

    while (true) {
        const int ready = ::poll(watched.data(), watched.size(), call.pollTimeout());
        if (ready < 0 && errno != EINTR)
            return failSystem("Could not wait", errno);
        if (ready > 0 && watched.back().revents == 0) {
            std::copy_n(watched.begin(), descriptors.size(), descriptors.begin());
            return {};
        }
        SP_TRY(call.check());
    }
}

Result<void> waitUntilReady(int descriptor, short events, const Call &call)
{
    pollfd watched{descriptor, events, 0};
    return waitUntilReady({&watched, 1}, call);
}

Result<size_t> readSome(int descriptor, std::span<char> buffer, const Call &call)
{
    while (true) {
        SP_TRY(waitUntilReady(descriptor, POLLIN, call));
        const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
        if (count >= 0)
            return count;
        if (errno == EIO && isatty(descriptor))
            return 0; // This is how a terminal says that its other side has closed.
        if (errno != EAGAIN && errno != EINTR)
            return failSystem("Could not read", errno);
    }
}

Result<void> writeAll(int descriptor, std::string_view bytes, const Call &call)
{
    while (!bytes.empty()) {
        pollfd watched{descriptor, POLLOUT, 0};
        SP_TRY(waitUntilReady({&watched, 1}, call));
        const ssize_t count = writeWithoutSignal(descriptor, bytes);
        if (count >= 0)
            bytes.remove_prefix(count);
        else if (errno == EAGAIN && (watched.revents & POLLHUP))
            return failSystem("Could not write", EPIPE);
        else if (errno != EAGAIN && errno != EINTR)
            return failSystem("Could not write", errno);
    }
    return {};
}

} // namespace sandpiper
