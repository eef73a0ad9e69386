#pragma once

// Beast is slow to compile, so only the two ends of a WebSocket include this.

#include "core/base/units.h"
#include "core/transport/http/message_channel.h"

#include <boost/asio/post.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include <condition_variable>
#include <deque>

namespace sandpiper {

/// A WebSocket of Beast's, which runs on an event loop while other threads use it as if it blocked. Beast does the
/// framing and answers pings and Close. Only receive() and send() may be called from outside the loop.
template <typename Stream>
class BeastChannel : public MessageChannel, public std::enable_shared_from_this<BeastChannel<Stream>>
{
public:
    using Socket = boost::beast::websocket::stream<Stream, false>;

    template <typename... StreamArguments>
    explicit BeastChannel(size_t maxMessageBytes, StreamArguments &&...arguments)
        : m_socket(std::forward<StreamArguments>(arguments)...)
    {
        m_socket.read_message_max(maxMessageBytes);
    }

    [[nodiscard]] Socket &socket() { return m_socket; }

    /// Returns a token that stops when the connection has ended, for any reason.
    [[nodiscard]] std::stop_token ended() const { return m_ended.get_token(); }

    /// Call this once, after the handshake. Reading pauses by itself while too much is unread.
    void startReading()
    {
        m_socket.async_read(m_incoming, [self = this->shared_from_this()](boost::beast::error_code error, size_t) {
            if (error)
                self->end(error);
            else if (self->queueIncoming())
                self->startReading();
            else
                self->suspendIdleTimeout();
        });
    }

    /// Marks the connection as over. Messages that have arrived can still be received.
    void end(boost::beast::error_code why)
    {
        {
            const std::scoped_lock lock(m_mutex);
            m_why = m_why.value_or(why);
            m_changed.notify_all();
        }
        m_ended.request_stop();
    }

    /// Sends Close and then calls `done`. If a message is stuck half sent, there is no way to, so it only calls `done`.
    void close(std::function<void()> done)
    {
        std::unique_lock lock(m_mutex);
        const bool canSend = !m_isWriting && !m_why;
        lock.unlock();
        if (!canSend)
            return done();
        m_socket.async_close(
            boost::beast::websocket::close_code::normal,
            [self = this->shared_from_this(), done = std::move(done)](boost::beast::error_code) { done(); });
    }

    Result<std::optional<Message>> receive(const Call &call) override
    {
        std::unique_lock lock(m_mutex);
        SP_TRY(waitUntil(lock, call, [this] { return !m_unread.empty() || m_why; }));
        if (m_unread.empty()) {
            if (*m_why == boost::beast::websocket::error::closed)
                return std::nullopt;
            return failure();
        }
        Message message = std::move(m_unread.front());
        m_unread.pop_front();
        m_unreadBytes -= message.bytes.size();
        if (m_isPaused && hasRoom()) {
            m_isPaused = false;
            boost::asio::post(m_socket.get_executor(), [self = this->shared_from_this()] {
                self->m_socket.set_option(self->m_timeouts);
                self->startReading();
            });
        }
        return message;
    }

    Result<void> send(const Message &message, const Call &call) override
    {
        const auto sending = SP_TRY(lockWithin(m_sending, call));
        std::unique_lock lock(m_mutex);
        const auto isIdle = [this] { return !m_isWriting || m_why; };
        SP_TRY(waitUntil(lock, call, isIdle));
        if (m_why)
            return failure();
        m_isWriting = true;
        m_outgoing = message;
        boost::asio::post(m_socket.get_executor(), [self = this->shared_from_this()] { self->write(); });
        SP_TRY(waitUntil(lock, call, isIdle));
        return m_isWriting ? failure() : Result<void>();
    }

private:
    [[nodiscard]] bool hasRoom() const { return m_unread.size() < 16 && m_unreadBytes < mebibyte; }

    /// Returns whether there is room for another message.
    bool queueIncoming()
    {
        Message message{boost::beast::buffers_to_string(m_incoming.data()), m_socket.got_text()};
        m_incoming.clear();
        const std::scoped_lock lock(m_mutex);
        m_unreadBytes += message.bytes.size();
        m_unread.push_back(std::move(message));
        m_isPaused = !hasRoom();
        m_changed.notify_all();
        return !m_isPaused;
    }

    /// While we do not read, we cannot see the other end's pongs, so its silence proves nothing.
    void suspendIdleTimeout()
    {
        m_socket.get_option(m_timeouts);
        auto suspended = m_timeouts;
        suspended.idle_timeout = boost::beast::websocket::stream_base::none();
        m_socket.set_option(suspended);
    }

    void write()
    {
        m_socket.text(m_outgoing.isText);
        m_socket.async_write(boost::asio::buffer(m_outgoing.bytes),
                             [self = this->shared_from_this()](boost::beast::error_code error, size_t) {
                                 // A write is aborted when the other end closes, and the read then says why.
                                 if (error && error != boost::asio::error::operation_aborted)
                                     self->end(error);
                                 const std::scoped_lock lock(self->m_mutex);
                                 self->m_isWriting = error.failed();
                                 self->m_changed.notify_all();
                             });
    }

    template <typename Condition>
    Result<void> waitUntil(std::unique_lock<std::mutex> &lock, const Call &call, Condition condition)
    {
        while (!m_changed.wait_until(lock, call.stop, call.deadline, condition))
            SP_TRY(call.check());
        return {};
    }

    [[nodiscard]] Failure failure() const
    {
        namespace websocket = boost::beast::websocket;
        if (*m_why == websocket::error::message_too_big)
            return fail(ErrorKind::TooLarge,
                        "The other end sent a message of more than " + formatSize(m_socket.read_message_max()) + ".");
        if (*m_why == websocket::condition::protocol_violation)
            return fail(ErrorKind::Malformed, "The other end broke the WebSocket protocol.", m_why->message());
        return fail(ErrorKind::Unreachable, "The connection was lost.");
    }

    Socket m_socket;
    boost::beast::websocket::stream_base::timeout m_timeouts{}; ///< Restored when reading resumes.
    boost::beast::flat_buffer m_incoming;
    std::stop_source m_ended;

    std::timed_mutex m_sending;
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::deque<Message> m_unread;
    size_t m_unreadBytes = 0;
    bool m_isPaused = false;
    Message m_outgoing;
    bool m_isWriting = false;
    std::optional<boost::beast::error_code> m_why; ///< Set once the connection has ended.
};

} // namespace sandpiper
