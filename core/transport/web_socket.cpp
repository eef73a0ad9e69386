// RFC 6455's framing, for a client. Beast's blocking streams cannot be read and written at once, and its others need a
// socket of their own, which a connection that libcurl has made is not.

#include "core/transport/web_socket.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <array>

namespace sandpiper {
namespace {

constexpr size_t longestWebMessage = 16 * mebibyte;

enum Opcode : unsigned char { TextFrame = 1, BinaryFrame = 2, CloseFrame = 8, PingFrame = 9, PongFrame = 10 };
constexpr unsigned char topBit = 0x80; ///< "Final" in a frame's first byte, and "masked" in its second.
constexpr unsigned char lengthInTwoBytes = 126;
constexpr unsigned char lengthInEightBytes = 127;

struct WebFrame
{
    Opcode opcode = BinaryFrame;
    bool isFinal = true;
    std::string payload;
};

std::string encodedFrame(Opcode opcode, std::string_view payload)
{
    const size_t lengthBytes = payload.size() < lengthInTwoBytes ? 0 : payload.size() <= UINT16_MAX ? 2 : 8;
    const size_t shortLength = lengthBytes == 0   ? payload.size()
                               : lengthBytes == 2 ? lengthInTwoBytes
                                                  : lengthInEightBytes;
    std::string frame = {static_cast<char>(topBit | opcode), static_cast<char>(topBit | shortLength)};
    for (size_t place = lengthBytes; place > 0; --place)
        frame += static_cast<char>(payload.size() >> (8 * (place - 1)));
    const std::uint32_t key = *parseInteger<std::uint32_t>(randomHex(8), 16);
    const auto mask = std::bit_cast<std::array<char, 4>>(key);
    frame.append(mask.begin(), mask.end());
    for (size_t place = 0; place < payload.size(); ++place)
        frame += static_cast<char>(payload[place] ^ mask[place % mask.size()]);
    return frame;
}

class WebSocketClient final : public MessageChannel
{
public:
    explicit WebSocketClient(std::unique_ptr<ByteStream> stream)
        : m_stream(std::move(stream))
    {}

    Result<std::optional<Message>> receive(const Call &call) override
    {
        while (true) {
            const WebFrame frame = SP_TRY(nextFrame(call));
            if (frame.opcode == CloseFrame)
                return std::nullopt;
            // A write that is under way may be waiting for us to read, and shows just as well that we are here.
            if (const std::unique_lock lock(m_writing, std::try_to_lock); lock && frame.opcode == PingFrame)
                SP_TRY(m_stream->write(encodedFrame(PongFrame, frame.payload), Call{.stop = call.stop}.within(10s)));
            if (frame.opcode > CloseFrame)
                continue;
            m_partial.isText = m_partial.isText || frame.opcode == TextFrame;
            m_partial.bytes += frame.payload;
            if (frame.isFinal)
                return std::exchange(m_partial, {});
        }
    }

    Result<void> send(const Message &message, const Call &call) override
    {
        const auto lock = SP_TRY(lockWithin(m_writing, call));
        return m_stream->write(encodedFrame(message.isText ? TextFrame : BinaryFrame, message.bytes), call);
    }

private:
    Result<void> fill(size_t count, const Call &call)
    {
        std::array<char, 64 * kibibyte> buffer;
        while (m_unread.size() < count) {
            const size_t got = SP_TRY(m_stream->read(buffer, call));
            if (got == 0)
                return fail(ErrorKind::Unreachable, "The connection was lost.");
            m_unread.append(buffer.data(), got);
        }
        return {};
    }

    /// Takes nothing until all of the frame is there.
    Result<WebFrame> nextFrame(const Call &call)
    {
        const auto byteAt = [this](size_t place) { return static_cast<unsigned char>(m_unread[place]); };
        SP_TRY(fill(2, call));
        if (byteAt(1) & topBit)
            return fail(ErrorKind::Malformed, "What the server sent is not a WebSocket frame.");
        const size_t headSize = byteAt(1) == lengthInEightBytes ? 10 : byteAt(1) == lengthInTwoBytes ? 4 : 2;
        SP_TRY(fill(headSize, call));
        std::uint64_t length = headSize == 2 ? byteAt(1) : 0;
        for (size_t place = 2; place < headSize; ++place)
            length = length << 8 | byteAt(place);
        if (length > longestWebMessage - m_partial.bytes.size())
            return fail(ErrorKind::TooLarge,
                        "The server sent a message of more than " + formatSize(longestWebMessage) + ".");
        SP_TRY(fill(headSize + length, call));

        WebFrame frame{static_cast<Opcode>(byteAt(0) & 0x0f), (byteAt(0) & topBit) != 0,
                       m_unread.substr(headSize, length)};
        m_unread.erase(0, headSize + length);
        return frame;
    }

    std::unique_ptr<ByteStream> m_stream;
    std::timed_mutex m_writing;
    std::string m_unread;
    Message m_partial;
};

} // namespace

Result<WebSocketOpening> openWebSocket(const HttpClient &client, HttpRequest request, const Call &call)
{
    request.headers.push_back("Sec-WebSocket-Key: " + encodeBase64(randomHex(16)));
    request.headers.emplace_back("Sec-WebSocket-Version: 13");
    HttpUpgrade upgraded = SP_TRY(client.upgrade(request, call, "websocket"));
    if (upgraded.status != 101)
        return WebSocketOpening{upgraded.status, upgraded.refusal};
    return WebSocketOpening{upgraded.status, {}, webSocketOver(std::move(upgraded.stream))};
}

std::unique_ptr<MessageChannel> webSocketOver(std::unique_ptr<ByteStream> stream)
{
    return std::make_unique<WebSocketClient>(std::move(stream));
}

} // namespace sandpiper
