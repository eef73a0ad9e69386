#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <sys/socket.h>
#include <vector>

/// The protocol between Sandpiper and sandpiper-init, over one SOCK_SEQPACKET connection for each request. A sandbox
/// outlives upgrades of Sandpiper, so the meaning of a Verb never changes: add another.
namespace sandpiper::init_protocol {

/// sandpiper-init inherits its socket, bound but not yet listening, as this descriptor.
constexpr int socketDescriptor = 3;
constexpr std::string_view readyLine = "ready\n";
constexpr size_t maxArgumentsLength = 128 * 1024;

enum class Verb : std::int32_t {
    Run,      ///< With arguments and three descriptors. Answered by Exited.
    Terminal, ///< With arguments and a size. Answered by Started, with the terminal's descriptor, then by Exited.
    End,      ///< Ends what this connection started, as closing the connection does.
    Stop,     ///< Ends the sandbox.
    Started,
    Exited,
    Program, ///< Like Terminal, but the arguments follow assignments to variables and an empty word.
};

struct Header
{
    Verb verb = Verb::End;
    std::int32_t exitCode = 0;
    std::uint16_t columns = 0;
    std::uint16_t rows = 0;
};

struct Message
{
    Header header;
    std::string arguments;        ///< Each ends with a NUL.
    std::vector<int> descriptors; ///< At most three. The receiver owns them.
};

inline bool send(int socket, Message message)
{
    iovec parts[] = {{&message.header, sizeof(Header)}, {message.arguments.data(), message.arguments.size()}};
    alignas(cmsghdr) char control[CMSG_SPACE(3 * sizeof(int))] = {};
    msghdr envelope{.msg_iov = parts, .msg_iovlen = 2};
    if (const size_t size = message.descriptors.size() * sizeof(int)) {
        envelope.msg_control = control;
        envelope.msg_controllen = CMSG_SPACE(size);
        auto *rights = reinterpret_cast<cmsghdr *>(control);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(size);
        std::memcpy(CMSG_DATA(rights), message.descriptors.data(), size);
    }
    return sendmsg(socket, &envelope, MSG_NOSIGNAL) >= 0;
}

/// Receives one message. Returns false if the connection has ended.
inline bool receive(int socket, Message &message)
{
    message.arguments.resize(maxArgumentsLength);
    iovec parts[] = {{&message.header, sizeof(Header)}, {message.arguments.data(), message.arguments.size()}};
    alignas(cmsghdr) char control[CMSG_SPACE(3 * sizeof(int))] = {};
    msghdr envelope{.msg_iov = parts, .msg_iovlen = 2, .msg_control = control, .msg_controllen = sizeof(control)};
    const ssize_t length = recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC);
    if (length < static_cast<ssize_t>(sizeof(Header)))
        return false;

    message.arguments.resize(length - sizeof(Header));
    if (const cmsghdr *rights = CMSG_FIRSTHDR(&envelope); rights && rights->cmsg_type == SCM_RIGHTS) {
        message.descriptors.resize((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
        std::memcpy(message.descriptors.data(), CMSG_DATA(rights), message.descriptors.size() * sizeof(int));
    }
    return true;
}

} // namespace sandpiper::init_protocol
