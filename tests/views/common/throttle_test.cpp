#include "tests/support/checks.h"
#include "views/common/async/throttle.h"

namespace sandpiper::test {

class ThrottleTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void letsOtherEventsComeBetweenThoseThatFallDueTogether()
    {
        QString order;
        const auto work = [&] {
            order += "work ";
            QMetaObject::invokeMethod(this, [&] { order += "paint "; }, Qt::QueuedConnection);
        };
        Throttle one(1h, work);
        Throttle other(1h, work);
        one.request();
        other.request();
        SP_EVENTUALLY(order.count(' ') == 4);
        QCOMPARE(order, "work paint work paint ");
    }
};

SP_REGISTER_TEST(ThrottleTest)

} // namespace sandpiper::test

#include "throttle_test.moc"
