#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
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

/// `text`, if there is any, goes in the same message.
inline bool passDescriptor(int socket, int descriptor, std::span<char> text = {})
{
    DescriptorEnvelope envelope;
    if (!text.empty())
        envelope.payload = {text.data(), text.size()};
    cmsghdr *rights = CMSG_FIRSTHDR(&envelope.message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof(int));
    return sendmsg(socket, &envelope.message, MSG_NOSIGNAL) > 0;
}

/// Receives a descriptor, or returns -1 if none arrived. `text` is cut to the message that it takes.
inline int takeDescriptor(int socket, std::string *text = nullptr)
{
    DescriptorEnvelope envelope;
    if (text)
        envelope.payload = {text->data(), text->size()};
    // The padding would have room for a second descriptor, which nobody would close.
    envelope.message.msg_controllen = CMSG_LEN(sizeof(int));
    int descriptor = -1;
    const ssize_t length = recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC);
    if (text)
        text->resize(std::max<ssize_t>(length, 0));
    if (length < 0)
        return descriptor;
    if (const cmsghdr *rights = CMSG_FIRSTHDR(&envelope.message); rights && rights->cmsg_type == SCM_RIGHTS)
        std::memcpy(&descriptor, CMSG_DATA(rights), sizeof(int));
    return descriptor;
}

} // namespace sandpiper
