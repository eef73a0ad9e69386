#pragma once

#include "core/team/console/destination.h"

#include <QEventLoop>
#include <QWebSocket>

#include <deque>

namespace sandpiper {

/// A QWebSocket for a thread that has no event loop: each call runs one until it has its answer. Nothing is read
/// between the calls, so a follower that is busy storing holds the recorder back instead of filling memory.
class QtChannel final : public MessageChannel
{
public:
    QtChannel();
    ~QtChannel() override;

    [[nodiscard]] Result<void> open(const team::Destination &destination, const Call &call);

    Result<std::optional<Message>> receive(const Call &call) override;
    Result<void> send(const Message &message, const Call &call) override;

private:
    [[nodiscard]] Result<void> trust(const HttpEndpoint &endpoint);
    [[nodiscard]] Result<void> runUntil(const std::function<bool()> &isDone, const Call &call);
    [[nodiscard]] Failure whyNotOpen(const team::Destination &destination) const;

    QEventLoop m_loop; ///< This gives the thread the dispatcher that the socket needs, so it comes first.
    QWebSocket m_socket;
    std::deque<Message> m_unread;
    std::optional<Error> m_distrust;
    bool m_isOver = false;
};

} // namespace sandpiper
