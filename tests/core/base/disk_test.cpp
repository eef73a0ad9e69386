#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <future>
#include <sys/fsuid.h>
#include <sys/stat.h>

namespace sandpiper::test {

class DiskTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aClosedFolderHidesOnlyItsOwnFiles()
    {
        const ScratchFolder folder = SP_MUST(ScratchFolder::make());
        for (const std::string half : {"a", "b"}) {
            writeFile(folder.file(half + "/file"), randomHex(100 * kibibyte));
            writeFile(folder.file(half + "/closed/file"), randomHex(100 * kibibyte));
            QCOMPARE(chmod(folder.file(half).c_str(), 0755), 0);
            QCOMPARE(chmod(folder.file(half + "/closed").c_str(), 0), 0);
        }
        QCOMPARE(chmod(folder.file(".").c_str(), 0755), 0);
        const std::uint64_t used = std::async(std::launch::async, [&folder] {
                                       // Root could open any folder. This holds for one thread only.
                                       setfsuid(65534);
                                       return diskUsedBy(folder.file("."));
                                   }).get();
        QCOMPARE(used / (100 * kibibyte), 2U);
    }
};

SP_REGISTER_TEST(DiskTest)

} // namespace sandpiper::test

#include "disk_test.moc"
