#include "core/base/system/disk.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

class StateDocumentTest : public QObject
{
    Q_OBJECT

    static Result<std::shared_ptr<SessionHandle>> open(Desk &desk, const std::string &text)
    {
        writeFile(desk.scratch("doc.json"), json(text));
        SP_TRY(desk.fleet().saveHost({"doc", "file://" + desk.scratch("doc.json")}, "doc", {}));
        return SP_TRY(desk.fleet().host("doc"))->find("doc", {});
    }

private Q_SLOTS:
    void itIsChangedAsAFolderIsAndKeepsTheRest()
    {
        Desk desk;
        const auto session = SP_MUST(open(
            desk,
            "\xef\xbb\xbf{'owner': 'kept', 'files': {'a/b/c': {'content': ['x', '']}, '/a-z': {'content': []}}}\r\n"));
        for (const std::string &bytes : {arbitraryBytes(1000), ""s, "\n"s, "a\r\n\0"s}) {
            SP_MUST(session->write("/a/new", Content::of(bytes), {}));
            QVERIFY(SP_MUST(contentsOf(*session, "/a/new")) == bytes);
        }
        SP_REFUSED(NotFound, session->write("/missing/x", Content::of("x"), {}));
        SP_REFUSED(Invalid, session->write("/a/b/c/x", Content::of("x"), {}));
        SP_REFUSED(Exists, session->edit({FileEdit::Remove, "/a"}, {}));
        SP_REFUSED(Exists, session->edit({FileEdit::Rename, "/a", "/a-z"}, {}));
        SP_REFUSED(Invalid, session->edit({FileEdit::Rename, "/a", "/a/b/in"}, {}));
        SP_MUST(session->edit({FileEdit::Rename, "/a", "/moved"}, {}));
        QCOMPARE(SP_MUST(contentsOf(*session, "/moved/b/c")), "x\n"s);
        SP_MUST(session->edit({FileEdit::RemoveTree, "/moved"}, {}));
        QCOMPARE(SP_MUST(session->list("/", {})).entries.size(), 1U);
        SP_CONTAINS(SP_MUST(readFile(desk.scratch("doc.json"), mebibyte)), "kept");
    }

    void oneThatIsOnlyItsFilesOpensAndOtherJsonIsRefused()
    {
        Desk desk;
        QCOMPARE(SP_MUST(contentsOf(*SP_MUST(open(desk, "{'/f': {'content': ['AP8='], 'encoding': 'base64'}}")), "/f")),
                 "\0\xff"s);
        for (const char *wrong :
             {"{'name': 'package'}", "[]", "{'files': []}", "{'/f': {'content': [1, {}]}}",
              "{'/f': {'content': ['!'], 'encoding': 'base64'}}", "{'/f': {'content': []}, '/f/g': {'content': []}}",
              "{'/f': {'content': []}, 'f': {'content': []}}"})
            SP_REFUSED(Malformed, open(desk, wrong));
    }
};

SP_REGISTER_TEST(StateDocumentTest)

} // namespace sandpiper::test

#include "state_document_test.moc"
