#include "core/base/system/disk.h"
#include "tests/support/review_desk.h"
#include "tests/views/window/driver.h"
#include "views/common/widgets/picture.h"

#include <QApplication>
#include <QComboBox>
#include <QDirIterator>
#include <QMimeData>
#include <QPainter>
#include <QPdfWriter>
#include <QPlainTextEdit>
#include <QTreeView>

namespace sandpiper::test {

/// The Files tab, in the real window.
class FilesWindowTest : public QObject
{
    Q_OBJECT

    /// On a workspace that the script has filled.
    bool openFiles(const std::string &script)
    {
        if (!m_review->run(script))
            return false;
        m_driver = std::make_unique<Driver>(m_review->desk);
        return m_driver->openRow("sessions", m_review->session->info().name.c_str())
               && m_driver->clickTab(SessionPage::Files);
    }

    bool startEditing(const QString &file, const QString &typed)
    {
        if (!m_driver->clickRow("files", file) || !m_driver->click("edit")
            || !QTest::qWaitFor([&] { return !m_driver->text("editor").isEmpty(); }, waitTimeout))
            return false;
        QTest::keyClicks(QApplication::focusWidget(), typed);
        return true;
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {})
    {
        m_driver->window().activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&m_driver->window(), waitTimeout));
        QTest::keyClick(QApplication::focusWidget(), key, modifiers);
    }

    QString names() { return m_driver->text("files").remove(QRegularExpression(" \\|.*")).replace('\n', ' '); }
    QString output(const std::string &script) { return m_review->run(script).value_or("failed").c_str(); }

    std::unique_ptr<ReviewDesk> m_review;
    std::unique_ptr<Driver> m_driver;

private Q_SLOTS:
    void init() { m_review = std::make_unique<ReviewDesk>(); }

    void cleanup()
    {
        m_driver.reset();
        m_review.reset();
    }

    void theTreeOpensLazilySortsAndKeepsItsPlace()
    {
        QVERIFY(openFiles("mkdir -p src/deep; echo a >src/a; seq 9 >B; echo c >c; : >.hidden; ln -s src to"));
        Driver &driver = *m_driver;
        SP_SHOWS(names(), "src .hidden B c to → src");
        QVERIFY(driver.clickRow("files", "src"));
        press(Qt::Key_Right);
        QVERIFY(driver.clickRow("files", "a | "));
        SP_SHOWS(driver.text("preview"), "a");

        SP_MUST(m_review->run("mkdir src/above; echo again >src/a; rm c"));
        press(Qt::Key_F5);
        SP_SHOWS(names(), "src above deep a .hidden B to");
        SP_SHOWS(driver.text("preview"), "again");
        auto *tree = driver.find<QTreeView>("files");
        QCOMPARE(tree->currentIndex().data().toString(), "a");
        press(Qt::Key_H, Qt::ControlModifier);
        tree->sortByColumn(0, Qt::DescendingOrder);
        QCOMPARE(names(), "src deep above a to → src B");
        QCOMPARE(tree->currentIndex().data().toString(), "a");

        press(Qt::Key_L, Qt::ControlModifier);
        QVERIFY(driver.replaceText("path", " src/deep/../a "));
        press(Qt::Key_Return);
        SP_EVENTUALLY(names() == "deep above a");
        press(Qt::Key_Backspace);
        SP_SHOWS(names(), "src to");
    }

    void previewsEachKindOfFile()
    {
        QImage red(30, 20, QImage::Format_RGB32);
        red.fill(Qt::red);
        QVERIFY(red.save((m_review->root + "/red.png").c_str()));
        QImage huge(8000, 8000, QImage::Format_Mono);
        huge.fill(0);
        QVERIFY(huge.save((m_review->root + "/bomb.png").c_str()));
        {
            QPdfWriter pdf((m_review->root + "/paper.pdf").c_str());
            QPainter painter(&pdf);
            pdf.newPage();
            painter.fillRect(painter.window(), Qt::blue);
        }
        QVERIFY(openFiles(
            "printf '# Title\\n![x](%s/red.png) <img src=red.png>' $PWD >read.md; printf 'a,b\\n1,=2\\n' >t.csv;"
            "echo '[1,2]' >d.json; seq 12000 >long.log; printf '\\0\\1AB' >blob; echo caf\xc3\xa9 | iconv -f UTF-8 -t "
            "UTF-16 >wide"));
        Driver &driver = *m_driver;
        QVERIFY(driver.clickRow("files", "read.md"));
        SP_SHOWS(driver.text("markdown"), "/red.png] <img src=red.png>");
        QVERIFY(!driver.find<QTextEdit>("markdown")->toHtml().contains("<img"));
        QVERIFY(driver.clickRow("files", "t.csv"));
        SP_SHOWS(driver.text("previewTable"), "1 | =2");
        QVERIFY(driver.clickRow("files", "d.json"));
        SP_SHOWS(driver.text("preview"), "[\n  1,\n  2\n]");
        QVERIFY(driver.clickRow("files", "wide"));
        SP_SHOWS(driver.text("preview"), "café");
        QVERIFY(driver.clickRow("files", "blob"));
        SP_SHOWS(driver.text("preview"), "00 01 41 42");
        QVERIFY(driver.clickRow("files", "red.png"));
        SP_SHOWS(driver.text("previewFacts"), "30 × 20");
        QVERIFY(driver.clickRow("files", "bomb.png"));
        SP_SHOWS(driver.text("previewNote"), "8000 × 8000");

        QVERIFY(driver.clickRow("files", "paper.pdf"));
        SP_SHOWS(driver.text("previewPlace"), "Page 1 of 2");
        QVERIFY(driver.click("nextPage"));
        SP_SHOWS(driver.text("previewPlace"), "Page 2 of 2");
        QCOMPARE(driver.find<PictureView>("picture")->image().pixelColor(400, 400), QColor(Qt::blue));

        QVERIFY(driver.clickRow("files", "long.log"));
        SP_SHOWS(driver.text("previewPlace"), "Lines 1 to 5,000");
        QVERIFY(driver.click("nextPage"));
        SP_SHOWS(driver.text("previewPlace"), "Lines 5,001 to 10,000");
        press(Qt::Key_F, Qt::ControlModifier);
        QVERIFY(driver.replaceText("find", "999"));
        press(Qt::Key_Return);
        SP_SHOWS(driver.text("matchCount"), "2 of 14");
    }

    void aSaveKeepsTheFormAndAConflictLosesNeitherVersion()
    {
        QVERIFY(openFiles("printf '\\357\\273\\277one\\302\\240\\r\\ntwo\\r\\n' >notes.txt; chmod 640 notes.txt"));
        Driver &driver = *m_driver;
        QVERIFY(startEditing("notes.txt", "first "));
        press(Qt::Key_Return, Qt::ShiftModifier);
        press(Qt::Key_S, Qt::ControlModifier);
        SP_SHOWS(driver.text("editorFacts"), "Saved · UTF-8 with BOM · CRLF");
        QCOMPARE(SP_MUST(m_review->run("cat notes.txt; stat -c %a notes.txt")),
                 "\ufefffirst \r\none\u00a0\r\ntwo\r\n640\n"s);

        SP_MUST(m_review->run("echo by the agent >>notes.txt"));
        QTest::keyClicks(driver.find("editor"), "second ");
        QVERIFY(driver.click("save"));
        SP_SHOWS(driver.text("diff"), "by the agent");
        SP_SHOWS(driver.text("diff"), "second one");
        QVERIFY(driver.click("replace"));
        SP_SHOWS(driver.text("editorReport"), "notes.theirs.txt");
        QCOMPARE(output("grep -l agent *; grep -l second *"), "notes.theirs.txt\nnotes.txt\n");
    }

    void aDraftOutlastsOtherFilesAndAFailedSaveAndIsAskedAbout()
    {
        QVERIFY(openFiles("echo a >draft; echo b >other"));
        Driver &driver = *m_driver;
        QVERIFY(startEditing("draft", "typed"));
        QVERIFY(driver.clickRow("files", "other"));
        SP_SHOWS(driver.text("drafts"), "Your edits to draft");
        QVERIFY(driver.click("draftsAction"));
        SP_MUST(m_review->run("rm draft; mkdir draft"));
        QVERIFY(driver.click("save"));
        SP_SHOWS(driver.text("editorReport"), "not saved");
        QCOMPARE(driver.text("editor"), "typeda\n");

        press(Qt::Key_W, Qt::ControlModifier);
        SP_EVENTUALLY(driver.find("question"));
        QVERIFY(driver.click("cancel"));
        QVERIFY(!driver.window().close());
        QVERIFY(driver.click("cancel"));
        SP_MUST(m_review->run("rmdir draft"));
        QVERIFY(driver.click("save"));
        QVERIFY(driver.click("replace"));
        SP_SHOWS(output("cat draft"), "typeda");
    }

    void aSlowListingShowsItsRowsAsTheyCome()
    {
        Desk &desk = m_review->desk;
        SP_SKIP_IF(desk.addHost("docker"));
        const auto session = SP_MUST(desk.create("docker"));
        SP_MUST(shell(*session, "echo text >early; dd of=huge bs=1048576 seek=500000 count=0; : >late"));
        SP_MUST(session->change(Ability::Kill, {}));
        m_driver = std::make_unique<Driver>(desk);
        QVERIFY(m_driver->openRow("sessions", session->info().name.c_str()) && m_driver->clickTab(SessionPage::Files));
        QTRY_COMPARE_WITH_TIMEOUT(names(), "early huge", waitTimeout);
        SP_SHOWS(m_driver->text("filesListing"), "iB so far");
        QVERIFY(m_driver->click("filesListingAction"));
        SP_SHOWS(m_driver->text("filesIncomplete"), "may be incomplete");
        QCOMPARE(names(), "early huge");
    }

    void aDraftOutlastsTheProgram()
    {
        QVERIFY(openFiles("echo a >draft; echo b >other"));
        const QString drafts = (m_review->desk.fleet().folders().data + "/drafts").c_str();
        const auto isStored = [&drafts] {
            return QDirIterator(drafts, {"*.json"}, QDir::Files, QDirIterator::Subdirectories).hasNext();
        };
        const auto restart = [this] {
            m_driver.reset();
            return openFiles("true");
        };
        // It reaches the disk while the window is open, as a crash needs, and the last keys do at an orderly end.
        QVERIFY(startEditing("draft", "typed"));
        SP_EVENTUALLY(isStored());
        QTest::keyClicks(QApplication::focusWidget(), " more ");
        QVERIFY(restart());
        SP_SHOWS(m_driver->text("drafts"), "Your edits to draft");
        SP_SHOWS(m_driver->row("files", "draft"), "✎");
        QVERIFY(m_driver->click("draftsAction"));
        SP_SHOWS(m_driver->text("editor"), "typed more a\n");

        SP_MUST(m_review->run("echo by the agent >draft"));
        QVERIFY(m_driver->click("save"));
        QVERIFY(m_driver->click("replace"));
        SP_SHOWS(output("cat draft draft.theirs"), "typed more a\nby the agent");
        SP_EVENTUALLY(!isStored());

        QVERIFY(restart());
        QVERIFY(startEditing("other", "unwanted"));
        SP_EVENTUALLY(isStored());
        QVERIFY(m_driver->click("finishEditing") && m_driver->click("confirm"));
        SP_EVENTUALLY(!isStored());
    }

    void aDraftFollowsARenameAndARefusedEditIsNoDraft()
    {
        QVERIFY(openFiles("echo a >draft; seq 200000 >large; echo dot >.hidden"));
        Driver &driver = *m_driver;
        QVERIFY(driver.clickRow("files", "large"));
        QVERIFY(driver.click("edit"));
        SP_SHOWS(driver.text("editorPane"), "larger than");
        QVERIFY(startEditing("draft", "typed"));
        QVERIFY(!driver.find("drafts"));
        driver.find("files")->setFocus();
        press(Qt::Key_F2);
        QVERIFY(driver.replaceText("name", "moved"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.row("files", "moved"), "✎");
        QVERIFY(driver.click("save"));
        SP_SHOWS(output("cat moved"), "typeda");
        SP_SHOWS(driver.text("editorFacts"), "Saved");
        SP_MUST(m_review->run("echo by the agent >moved"));
        press(Qt::Key_F5);
        SP_SHOWS(driver.text("editor"), "by the agent");

        press(Qt::Key_H, Qt::ControlModifier);
        press(Qt::Key_L, Qt::ControlModifier);
        QVERIFY(driver.replaceText("path", ".hidden"));
        press(Qt::Key_Return);
        SP_SHOWS(names(), ".hidden");
        SP_SHOWS(driver.text("preview"), "dot");
    }

    void makesRenamesAndDeletes()
    {
        QVERIFY(openFiles("echo kept >taken"));
        Driver &driver = *m_driver;
        QVERIFY(driver.click("more"));
        QVERIFY(driver.chooseInMenu("New folder…"));
        QVERIFY(driver.replaceText("name", "../out"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "cannot contain a slash");
        QVERIFY(driver.replaceText("name", " made "));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(names(), "made taken");
        QVERIFY(driver.click("more"));
        QVERIFY(driver.chooseInMenu("New file…"));
        QVERIFY(driver.replaceText("name", "inside"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(names(), "made inside taken");
        SP_EVENTUALLY(driver.find("editor"));

        QVERIFY(driver.clickRow("files", "made"));
        press(Qt::Key_F2);
        QVERIFY(driver.replaceText("name", "taken"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "already");
        QVERIFY(driver.replaceText("name", "moved"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(names(), "moved taken");
        press(Qt::Key_Delete);
        QVERIFY(driver.click("confirm"));
        SP_EVENTUALLY(names() == "taken");
        QCOMPARE(output("cat *"), "kept\n");
    }

    void aDroppedFolderIsUploadedAndAsksBeforeReplacing()
    {
        writeFile(m_review->desk.scratch("up/sub/fresh"), "fresh");
        writeFile(m_review->desk.scratch("up/taken"), "mine");
        QVERIFY(openFiles("mkdir up; printf theirs >up/taken"));
        Driver &driver = *m_driver;
        SP_SHOWS(names(), "up");
        QWidget *ground = driver.find<QTreeView>("files")->viewport();
        QMimeData carried;
        carried.setUrls({QUrl::fromLocalFile(m_review->desk.scratch("up/").c_str())});
        QDragEnterEvent enter(QPoint(50, 200), Qt::CopyAction | Qt::MoveAction, &carried, Qt::LeftButton,
                              Qt::ShiftModifier);
        QDropEvent drop(QPoint(50, 200), Qt::CopyAction | Qt::MoveAction, &carried, Qt::LeftButton, Qt::ShiftModifier);
        QApplication::sendEvent(ground, &enter);
        QApplication::sendEvent(ground, &drop);
        QCOMPARE(drop.dropAction(), Qt::CopyAction);
        SP_EVENTUALLY(driver.find("question"));
        QCOMPARE(output("cat up/sub/fresh up/taken"), "freshtheirs");
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(output("cat up/taken"), "mine");
    }

    void aCancelledDownloadLeavesNothingAndTheQueueGoesOn()
    {
        QVERIFY(openFiles("truncate -s 1T endless; echo small >small"));
        Driver &driver = *m_driver;
        const std::string folder = m_review->desk.scratch("down");
        SP_MUST(makePrivateFolder(folder));
        QVERIFY(driver.clickRow("files", "endless"));
        QVERIFY(driver.clickRow("files", "small", Qt::ControlModifier));
        QVERIFY(driver.click("download"));
        QVERIFY(driver.chooseFile(folder));
        SP_SHOWS(driver.text("transfers"), "/s · 1 more waiting");
        auto *queue = driver.find<QAbstractItemView>("queue");
        QTest::mouseClick(queue->viewport(), Qt::LeftButton, {},
                          queue->visualRect(queue->model()->index(0, 1)).center());
        SP_SHOWS(driver.text("transfers"), "Cancelled endless");
        SP_EVENTUALLY(shellIn(folder, "ls -A") == "small\n");
    }

    void aFileThatIsNotUtf8KeepsItsBytesAndTakesANamedEncoding()
    {
        QVERIFY(openFiles("printf 'Jos\\351\\n' >names"));
        Driver &driver = *m_driver;
        QVERIFY(driver.clickRow("files", "names"));
        SP_SHOWS(driver.text("preview"), "Jos\\xe9");
        SP_SHOWS(driver.text("previewNote"), "not valid UTF-8");
        const auto addAndSave = [&](const QString &text) {
            QVERIFY(driver.click("edit"));
            SP_SHOWS(driver.text("editor"), "Jos");
            driver.find<QPlainTextEdit>("editor")->moveCursor(QTextCursor::End);
            driver.find<QPlainTextEdit>("editor")->insertPlainText(text);
            QVERIFY(driver.click("save"));
            SP_SHOWS(driver.text("editorFacts"), "Saved");
            QVERIFY(driver.click("finishEditing"));
        };
        addAndSave("and ");
        QCOMPARE(SP_MUST(m_review->run("cat names")), "Jos\xe9\nand "s);

        const auto choose = [&](const QString &box, const QString &name) {
            SP_EVENTUALLY(driver.find<QComboBox>(box));
            QLineEdit *field = driver.find<QComboBox>(box)->lineEdit();
            field->selectAll();
            QTest::keyClicks(field, name);
            QTest::keyClick(field, Qt::Key_Return);
        };
        choose("previewEncoding", "klingon");
        SP_SHOWS(driver.text("previewNote"), "no encoding named “klingon”");
        choose("previewEncoding", "cp1252");
        SP_SHOWS(driver.text("preview"), "José");
        addAndSave("Zoë");
        QCOMPARE(SP_MUST(m_review->run("cat names")), "Jos\xe9\nand Zo\xeb"s);

        QVERIFY(driver.click("search"));
        SP_EVENTUALLY(driver.find<QLineEdit>("searchText"));
        driver.find<QLineEdit>("searchText")->setText("Zoë");
        QVERIFY(driver.click("startSearch"));
        SP_SHOWS(driver.text("searchReport"), "names is not valid UTF-8");
        choose("searchEncoding", "latin1");
        SP_SHOWS(driver.text("searchReport"), "1 match");
    }

    void aMatchOpensAtItsLine()
    {
        QVERIFY(openFiles("mkdir src; seq 9000 >src/numbers"));
        Driver &driver = *m_driver;
        QVERIFY(driver.click("search"));
        QVERIFY(driver.replaceText("searchText", "7777"));
        QVERIFY(driver.click("startSearch"));
        QVERIFY(driver.clickRow("matches", "src/numbers:7777"));
        SP_SHOWS(driver.text("previewPlace"), "Lines 5,001");
        QCOMPARE(driver.find<QPlainTextEdit>("preview")->textCursor().selectedText(), "7777");
        QVERIFY(driver.replaceText("searchText", "1"));
        QVERIFY(driver.click("startSearch"));
        SP_SHOWS(driver.text("searchReport"), "stopped at 2000");
        QVERIFY(driver.openRow("matches", "src/numbers:100 "));
        SP_SHOWS(names(), "numbers");
        SP_EVENTUALLY(driver.find<QPlainTextEdit>("preview")->textCursor().selectedText() == "100");
    }
};

SP_REGISTER_TEST(FilesWindowTest)

} // namespace sandpiper::test

#include "files_window_test.moc"
