#pragma once

#include "core/transport/ssh/connection.h"
#include "core/transport/ssh/packet_stream.h"
#include "core/transport/ssh/sftp/request_window.h"

#include <deque>
#include <map>
#include <set>

namespace sandpiper::ssh {

/// The messages of SFTP version 3 that we use (draft-ietf-secsh-filexfer-02).
enum class SftpMessage : std::uint8_t {
    Init = 1,
    Version = 2,
    Open = 3,
    Close = 4,
    Read = 5,
    Write = 6,
    LinkStat = 7,
    SetStat = 9,
    SetStatOfHandle = 10,
    OpenFolder = 11,
    ReadFolder = 12,
    Remove = 13,
    MakeFolder = 14,
    RemoveFolder = 15,
    RealPath = 16,
    Stat = 17,
    Rename = 18,
    ReadLink = 19,
    MakeLink = 20,
    Status = 101,
    Handle = 102,
    Data = 103,
    Names = 104,
    Attributes = 105,
    Extended = 200,
};

struct SftpAnswer
{
    SftpMessage type = SftpMessage::Status;
    BinaryReader body{{}}; ///< Valid until the next answer is taken.

    [[nodiscard]] bool isEndOfFile() const;

    /// Returns the body if the response has the expected type and, for Status, says "OK". Otherwise it fails with an
    /// error about `file`.
    [[nodiscard]] Result<BinaryReader> as(SftpMessage expected, const std::string &file) const;
};

/// Requests to an SFTP server and their answers, any number at a time, for one thread. libssh2's own SFTP could not
/// run over the system's ssh, and keeps only reads and writes in flight.
class SftpChannel
{
public:
    [[nodiscard]] static Result<std::unique_ptr<SftpChannel>> open(std::unique_ptr<Program> server, const Call &call);

    /// Use open().
    explicit SftpChannel(std::unique_ptr<Program> server);

    [[nodiscard]] bool offers(const std::string &extension) const { return m_extensions.contains(extension); }

    /// Returns whether the channel is still open and has no outstanding responses.
    [[nodiscard]] bool isReady() const;

    /// Queues a request, which is sent when a response next has to be waited for. `payload` is a last string, copied
    /// only once.
    void request(SftpMessage type, const BinaryWriter &body, std::optional<std::string_view> payload = std::nullopt);

    /// Returns the response to the oldest request, whatever order the responses arrive in.
    [[nodiscard]] Result<SftpAnswer> answer(const Call &call);

    /// Sends one request and waits for its response.
    [[nodiscard]] Result<BinaryReader> ask(SftpMessage type, const BinaryWriter &body, SftpMessage expected,
                                           const std::string &file, const Call &call);

    [[nodiscard]] size_t inFlight() const { return m_waiting.size(); }

    /// Returns whether another request fits in the window.
    [[nodiscard]] bool hasRoom() const { return inFlight() < m_window.size(); }

private:
    struct Waiting
    {
        std::uint32_t id = 0;
        Deadline sentAt;
        size_t windowSize = 0;
    };

    [[nodiscard]] Result<void> flush(const Call &call);
    [[nodiscard]] Result<BinaryReader> packetFor(std::uint32_t id, const Call &call);

    std::unique_ptr<Program> m_server;
    PacketStream m_packets;
    std::set<std::string> m_extensions;
    BinaryWriter m_unsent;
    std::uint32_t m_nextId = 0;
    std::deque<Waiting> m_waiting;
    std::map<std::uint32_t, std::string> m_early;
    std::string m_current;
    RequestWindow m_window;
};

} // namespace sandpiper::ssh
