#include "core/base/system/disk.h"
#include "tests/views/window/driver.h"
#include "views/hosts/question_dialog.h"
#include "views/hosts/questions.h"

#include <QApplication>

namespace sandpiper::test {

class SshWindowTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void init() { SP_SKIP_IF(RealSshd::whyUnavailable()); }

    void aHostIsTestedTrustedAndLoggedInTo()
    {
        const RealSshd sshd({.lines = "PasswordAuthentication yes\nPubkeyAuthentication no"});
        writeFile(sshd.file("known_hosts"), "");
        Questions questions;
        Desk desk(questions.asker());
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Add host"));
        QVERIFY(driver.replaceText("name", "box"));
        QVERIFY(driver.replaceText("url", "ssh://box"));
        QVERIFY(driver.replaceText("ssh_config", sshd.configFile().c_str()));

        QVERIFY(driver.click("testHost"));
        SP_SHOWS(driver.text("fingerprint"), "SHA256:");
        QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Return);
        SP_SHOWS(driver.text("step Host key"), "was not trusted");

        QVERIFY(driver.click("testHost"));
        SP_SHOWS(driver.text("fingerprint"), "SHA256:");
        QVERIFY(driver.click("submit"));
        QVERIFY(driver.replaceText("answer", sshd.password().c_str()));
        QCOMPARE(driver.find<QLineEdit>("answer")->echoMode(), QLineEdit::Password);
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("step Log in"), "root, with a password");
        SP_SHOWS(driver.text("outcome"), "over SSH");

        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.row("sessions", "Linux"), "Running");
    }

    void aFingerprintInTheWordsOfSshIsSetApart()
    {
        const std::string fingerprint = "SHA256:" + std::string(43, 'l');
        const QuestionDialog dialog(
            {Question::Kind::Trust, "New host", "ED25519 key fingerprint is " + fingerprint + "."}, nullptr);
        const auto *label = dialog.findChild<QLabel *>("fingerprint");
        QVERIFY(label);
        QCOMPARE(label->text().toStdString(), fingerprint);
        QCOMPARE(label->font().family(), Theme::codeFont().family());
    }

    void aCancelledLogInWaitsForConnectAgain()
    {
        const RealSshd sshd(
            {.lines = RealSshd::beyondLibssh2 + "PasswordAuthentication yes\nPubkeyAuthentication no"s});
        Questions questions;
        Desk desk(questions.asker());
        SP_MUST(desk.fleet().saveHost({"box", "ssh://box", false, {{"ssh_config", sshd.configFile()}}}, {}, {}));
        Driver driver(desk);
        QVERIFY(driver.click("cancel"));
        QVERIFY(driver.clickRow("sidebar", "box"));
        SP_SHOWS(driver.text("sessionsPane"), "was cancelled");
        QVERIFY(driver.click("sessionsPaneAction"));
        QVERIFY(driver.replaceText("answer", sshd.password().c_str()));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.row("sessions", "Linux"), "Running");
    }

    void aShellKeepsItsTextWhenTheServerDiesAndOpensAgainWhenItReturns()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("ssh"));
        Driver driver(desk);
        QVERIFY(driver.openRow("sessions", "Linux"));
        QVERIFY(driver.clickTab(SessionPage::Terminal));
        QVERIFY(driver.typeInTerminal("echo before$((6*7))"));
        SP_SHOWS(driver.text("terminal"), "before42");

        desk.sshd().kill();
        SP_SHOWS(driver.text("sidebar"), "offline");
        SP_SHOWS(driver.text("terminal"), "before42");
        desk.sshd().start();
        QVERIFY(driver.click("terminalStateAction"));
        SP_EVENTUALLY(desk.sshd().logged("Starting session: shell") == 2 && !driver.find("terminalState"));
        QVERIFY(driver.typeInTerminal("echo after$((6*7))"));
        SP_SHOWS(driver.text("terminal"), "after42");
        SP_SHOWS(driver.text("terminal"), "before42");
    }
};

SP_REGISTER_TEST(SshWindowTest)

} // namespace sandpiper::test

#include "ssh_window_test.moc"
