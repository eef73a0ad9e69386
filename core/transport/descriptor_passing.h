#pragma once

#include <cstring>
#include <sys/socket.h>

/// Passes one descriptor over a Unix socket. The functions are inline, for helper programs that link nothing of ours.
namespace sandpiper {

struct DescriptorEnvelope
{
    char filler = 0;
    iovec payload{&filler, 1};
    alignas(cmsghdr) char room[CMSG_SPACE(sizeof(int))] = {};
    msghdr message{.msg_iov = &payload, .msg_iovlen = 1, .msg_control = room, .msg_controllen = sizeof(room)};
};

inline bool passDescriptor(int socket, int descriptor)
{
    DescriptorEnvelope envelope;
    cmsghdr *rights = CMSG_FIRSTHDR(&envelope.message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof(int));
    return sendmsg(socket, &envelope.message, MSG_NOSIGNAL) == 1;
}

/// Receives a descriptor, or returns -1 if none arrived.
inline int takeDescriptor(int socket)
{
    DescriptorEnvelope envelope;
    int descriptor = -1;
    if (recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC) != 1)
        return descriptor;
    if (const cmsghdr *rights = CMSG_FIRSTHDR(&envelope.message); rights && rights->cmsg_type == SCM_RIGHTS)
        std::memcpy(&descriptor, CMSG_DATA(rights), sizeof(int));
    return descriptor;
}

} // namespace sandpiper
