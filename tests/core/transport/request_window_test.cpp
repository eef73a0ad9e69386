#include "core/transport/ssh/sftp/request_window.h"
#include "tests/support/checks.h"

#include <deque>

namespace sandpiper::test {

/// A transfer over a link that exists only as arithmetic, so no clock is involved.
class RequestWindowTest : public QObject
{
    Q_OBJECT

    using Duration = std::chrono::microseconds;

    struct Transfer
    {
        Duration idle{};         ///< For how long the link had nothing to carry.
        Duration longestQueue{}; ///< The longest that a piece waited for the link.
    };

    static Transfer transfer(ssh::RequestWindow &window, Duration roundTrip, Duration perPiece)
    {
        struct Request
        {
            size_t window;
            Duration sent, answered;
        };
        constexpr int pieces = 4000;
        std::deque<Request> waiting;
        Duration now{};
        Duration linkIsFree{};
        Transfer secondHalf;
        for (int piece = 0; piece < pieces; waiting.pop_front()) {
            for (; waiting.size() < window.size(); ++piece) {
                if (piece > pieces / 2) {
                    secondHalf.idle += std::max(now - linkIsFree, Duration());
                    secondHalf.longestQueue = std::max(secondHalf.longestQueue, linkIsFree - now);
                }
                linkIsFree = std::max(linkIsFree, now) + perPiece;
                waiting.push_back({window.size(), now, linkIsFree + roundTrip});
            }
            now = waiting.front().answered;
            window.adjust(waiting.front().window, now - waiting.front().sent, waiting.size() >= window.size());
        }
        return secondHalf;
    }

private Q_SLOTS:
    void fillsTheLinkWithoutALongQueue_data()
    {
        QTest::addColumn<int>("roundTripInMs");
        QTest::addColumn<int>("microsecondsPerPiece");
        QTest::newRow("fast and near") << 1 << 300;
        QTest::newRow("fast and far") << 20 << 450;
        QTest::newRow("slow and near") << 20 << 16'000;
        QTest::newRow("another continent") << 150 << 2000;
    }

    void fillsTheLinkWithoutALongQueue()
    {
        QFETCH(int, roundTripInMs);
        QFETCH(int, microsecondsPerPiece);
        ssh::RequestWindow window;
        // The second transfer finds the link a third as fast, as when it is shared.
        for (const int slowness : {1, 3}) {
            const Duration perPiece(microsecondsPerPiece * slowness);
            const Transfer seen = transfer(window, Milliseconds(roundTripInMs), perPiece);
            QCOMPARE(seen.idle.count(), 0);
            QCOMPARE_LE(seen.longestQueue.count(), Duration(40ms + perPiece).count());
        }
    }
};

SP_REGISTER_TEST(RequestWindowTest)

} // namespace sandpiper::test

#include "request_window_test.moc"
