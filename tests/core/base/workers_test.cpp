#include "core/base/threads/workers.h"
#include "tests/support/checks.h"

#include <atomic>
#include <latch>

namespace sandpiper::test {

class WorkersTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aLaneThatHangsHoldsUpNoOther()
    {
        std::atomic<int> hanging = 0;
        std::atomic<int> done = 0;
        std::latch release(1);
        {
            Workers workers;
            const auto letGo = qScopeGuard([&release] { release.count_down(); });
            for (int task = 0; task < 20; ++task) {
                workers.post("sick", [&] {
                    ++hanging;
                    release.wait();
                });
                workers.post("well", [&done] { ++done; });
            }
            SP_EVENTUALLY(done == 20 && hanging == WorkerLimits().perLane);
        }
        QCOMPARE(hanging.load(), 20);
    }

    void severalHungLanesStayUnderTheCapAndLeaveRoom()
    {
        std::atomic<int> hanging = 0;
        std::atomic<int> done = 0;
        std::latch release(1);
        {
            Workers workers({.perLane = 8, .total = 16});
            const auto letGo = qScopeGuard([&release] { release.count_down(); });
            const auto hang = [&](int lanes) {
                for (int task = 0; task < 10 * lanes; ++task) {
                    workers.post("sick " + std::to_string(task / 10), [&] {
                        ++hanging;
                        release.wait();
                    });
                }
            };
            hang(5);
            for (int task = 0; task < 20; ++task)
                workers.post("well", [&done] { ++done; });
            SP_EVENTUALLY(done == 20 && hanging == 12);

            hang(50);
            workers.post(Workers::inOrder, [&done] { ++done; });
            SP_EVENTUALLY(done == 21 && hanging == 16);
        }
        QCOMPARE(hanging.load(), 550);
    }

    void theLastSaveWins()
    {
        std::atomic<int> saved = 0;
        {
            Workers workers;
            workers.post(Workers::inOrder, [&saved] {
                QTest::qSleep(50);
                saved = 1;
            });
            workers.post(Workers::inOrder, [&saved] { saved = 2; });
        }
        QCOMPARE(saved.load(), 2);
    }
};

SP_REGISTER_TEST(WorkersTest)

} // namespace sandpiper::test

#include "workers_test.moc"
