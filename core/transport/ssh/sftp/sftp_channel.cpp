#include "core/transport/ssh/sftp/sftp_channel.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/files.h"

namespace sandpiper::ssh {
namespace {

enum SftpStatus : std::uint8_t {
    Fine = 0,
    EndOfFile = 1,
    NoSuchFile = 2,
    NotPermitted = 3,
    BadRequest = 5,
    NotImplemented = 8
};

constexpr std::uint32_t sftpVersion = 3;
/// A server that keeps the connection alive may still hang on a dead network drive.
constexpr Milliseconds maxWait = 2min;

Failure senselessAnswer()
{
    return fail(ErrorKind::Malformed, "The SFTP server's answer could not be understood.");
}

} // namespace

bool SftpAnswer::isEndOfFile() const
{
    return type == SftpMessage::Status && BinaryReader(body).uint32() == EndOfFile;
}

Result<BinaryReader> SftpAnswer::as(SftpMessage expected, const std::string &file) const
{
    if (type != SftpMessage::Status)
        return type == expected ? Result<BinaryReader>(body) : senselessAnswer();
    BinaryReader status = body;
    switch (status.uint32()) {
    case Fine:
        return type == expected ? Result<BinaryReader>(body) : senselessAnswer();
    case NoSuchFile:
        return noSuchFile(file);
    case NotPermitted:
        return fail(ErrorKind::Denied, "This account lacks permission for " + printable(file) + ".");
    case BadRequest:
        return fail(ErrorKind::Invalid, "The server cannot use " + printable(file) + ": its name may be too long.");
    case NotImplemented:
        return fail(ErrorKind::Unsupported,
                    "The SFTP server does not support this operation on " + printable(file) + ".");
    default:
        return fail(ErrorKind::Failed, "The SFTP server failed on " + printable(file) + ".", printable(status.string()),
                    "It does not say why. Its disk may be full or read-only.");
    }
}

Result<std::unique_ptr<SftpChannel>> SftpChannel::open(std::unique_ptr<Program> server, const Call &call)
{
    auto channel = std::make_unique<SftpChannel>(std::move(server));
    channel->m_unsent.string(BinaryWriter().byte(std::uint8_t(SftpMessage::Init)).uint32(sftpVersion).bytes());
    Result<BinaryReader> greeting = channel->flush(call).and_then([&] { return channel->m_packets.next(call); });
    if (failedWith(greeting, ErrorKind::Malformed))
        return fail(ErrorKind::Unsupported, "Something other than SFTP answered.", greeting.error().detail,
                    "A start-up file of the account's shell may be printing text. It must print nothing when there is "
                    "no terminal.");
    if (failedWith(greeting, ErrorKind::Unreachable)) {
        SP_TRY(channel->m_server->exitCode(call));
        return fail(ErrorKind::Unsupported, "The server does not allow SFTP.");
    }

    BinaryReader reader = SP_TRY(std::move(greeting));
    if (SftpMessage(reader.byte()) != SftpMessage::Version || reader.uint32() != sftpVersion)
        return fail(ErrorKind::Unsupported, "The server does not speak version 3 of SFTP.");
    while (!reader.rest().empty()) {
        channel->m_extensions.emplace(reader.string());
        reader.string(); // Its version.
    }
    return channel;
}

SftpChannel::SftpChannel(std::unique_ptr<Program> server)
    : m_server(std::move(server))
    , m_packets(m_server->streams().output.get())
{}

bool SftpChannel::isReady() const
{
    pollfd ended{m_server->streams().output.get(), POLLIN, 0};
    return m_waiting.empty() && poll(&ended, 1, 0) == 0;
}

void SftpChannel::request(SftpMessage type, const BinaryWriter &body, std::optional<std::string_view> payload)
{
    constexpr size_t typeAndId = 5;
    m_waiting.push_back({m_nextId++, Deadline::clock::now(), m_window.size()});
    m_unsent.uint32(typeAndId + body.bytes().size() + (payload ? 4 + payload->size() : 0));
    m_unsent.byte(std::uint8_t(type)).uint32(m_waiting.back().id).raw(body.bytes());
    if (payload)
        m_unsent.string(*payload);
}

Result<SftpAnswer> SftpChannel::answer(const Call &call)
{
    const Call waiting = call.within(maxWait);
    SP_TRY(flush(waiting));
    BinaryReader packet = SP_TRY(packetFor(m_waiting.front().id, waiting));
    m_window.adjust(m_waiting.front().windowSize, Deadline::clock::now() - m_waiting.front().sentAt, !hasRoom());
    m_waiting.pop_front();
    const auto type = SftpMessage(packet.byte());
    packet.uint32(); // Its id.
    return SftpAnswer{type, packet};
}

Result<BinaryReader> SftpChannel::ask(SftpMessage type, const BinaryWriter &body, SftpMessage expected,
                                      const std::string &file, const Call &call)
{
    if (log::isVerbose())
        log::trace("Ask by SFTP about " + file);
    request(type, body);
    return SP_TRY(answer(call)).as(expected, file);
}

Result<void> SftpChannel::flush(const Call &call)
{
    const Result<void> written = writeAll(m_server->streams().input.get(), m_unsent.bytes(), call);
    m_unsent.clear();
    return failedWith(written, ErrorKind::Unreachable) ? connectionLost() : written;
}

Result<BinaryReader> SftpChannel::packetFor(std::uint32_t id, const Call &call)
{
    SP_TRY(call.check());
    if (auto early = m_early.extract(id)) {
        m_current = std::move(early.mapped());
        return BinaryReader(m_current);
    }
    while (m_early.size() < m_waiting.size()) {
        const BinaryReader packet = SP_TRY(m_packets.next(call));
        BinaryReader head = packet;
        head.byte();
        const std::uint32_t answered = head.uint32();
        if (answered == id && !head.overran())
            return packet;
        if (!m_early.emplace(answered, packet.rest()).second)
            break;
    }
    return senselessAnswer();
}

} // namespace sandpiper::ssh
