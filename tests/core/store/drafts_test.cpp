#include "core/base/system/disk.h"
#include "core/store/drafts.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <QDirIterator>

namespace sandpiper::test {

class DraftsTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aDraftIsExactPrivateAndBoundedAndANewerOneIsLeftAlone()
    {
        const Desk desk;
        const DraftStore store(desk.scratch("kept"), {"local", "a"});
        const FileDraft draft{"/w/caf\xe9", arbitraryBytes(300), "é\n"};
        SP_MUST(store.save(draft));
        const FileDraft loaded = store.load().drafts.at(0);
        QVERIFY(std::tie(loaded.file, loaded.original, loaded.text)
                == std::tie(draft.file, draft.original, draft.text));
        QVERIFY(DraftStore(desk.scratch("kept"), {"local", "b"}).load().drafts.empty());
        SP_REFUSED(TooLarge, store.save({"/w/b", "", std::string(DraftStore::maxTextBytes + 1, 'x')}));

        const QString file =
            QDirIterator(desk.scratch("kept").c_str(), QDir::Files, QDirIterator::Subdirectories).next();
        QVERIFY(!(QFile::permissions(file) & (QFile::ReadGroup | QFile::ReadOther)));
        const std::string newer = json("{'version': 2}");
        writeFile(file.toStdString(), newer);
        SP_CONTAINS(store.load().problems.at(0).message, "newer Sandpiper");
        SP_REFUSED(Unsupported, store.save(draft));
        SP_REFUSED(Unsupported, store.discard(draft.file));
        QCOMPARE(SP_MUST(readFile(file.toStdString(), mebibyte)), newer);
    }
};

SP_REGISTER_TEST(DraftsTest)

} // namespace sandpiper::test

#include "drafts_test.moc"
