#include "core/base/system/disk.h"
#include "tests/views/window/driver.h"
#include "views/common/translations.h"

#include <QApplication>
#include <QLibraryInfo>
#include <QScopeGuard>
#include <QTranslator>

namespace sandpiper::test {

/// A made-up language, which puts «» around each text that Qt's own tools find in the sources.
class TranslationTest : public QObject
{
    Q_OBJECT

    static QString tool(const QString &name) { return QLibraryInfo::path(QLibraryInfo::BinariesPath) + '/' + name; }

    static Result<void> makeCatalogue(const std::string &file)
    {
        const QString root = SANDPIPER_RIG "/../..";
        const QString source = QString::fromStdString(file + ".ts");
        SP_TRY(runProgram(tool("lupdate"), {root + "/views", "-I", root, "-locations", "none", "-ts", source}));
        QString texts = QString::fromStdString(SP_TRY(readFile(file + ".ts", 16 * mebibyte)));
        // lupdate is misled by some C++, and then files a text where the program will not look for it.
        const QRegularExpression stray("<name>(?!sandpiper::|(Actions|QObject|SessionColumn)<).*");
        if (const QRegularExpressionMatch found = stray.match(texts); found.hasMatch())
            return fail(ErrorKind::Failed, "A text has the wrong context: " + found.captured().toStdString());
        const QString start = "<source>([^<]*)</source>\\s*<translation type=\"unfinished\">";
        texts.replace(QRegularExpression(start + "\\s*<numerusform>"),
                      "<source>\\1</source><translation><numerusform>«\\1»");
        texts.replace(QRegularExpression(start), "<source>\\1</source><translation>«\\1»");
        writeFile(file + ".ts", texts.toStdString());
        SP_TRY(runProgram(tool("lrelease"), {source}));
        return {};
    }

    static QStringList untranslatedIn(const QWidget &window)
    {
        QStringList texts;
        for (const QAbstractButton *button : window.findChildren<QAbstractButton *>())
            texts << button->text();
        for (const QLineEdit *field : window.findChildren<QLineEdit *>())
            texts << field->accessibleName();
        for (const QTableView *table : window.findChildren<QTableView *>())
            texts << table->accessibleName()
                  << (table->model() ? table->model()->headerData(0, Qt::Horizontal).toString() : "");
        texts.removeIf([](const QString &text) {
            return text.contains(u'«') || !text.contains(QRegularExpression("[A-Z][a-z]"));
        });
        texts.removeDuplicates();
        return texts;
    }

private Q_SLOTS:
    void countsInEnglishWithoutACatalogue()
    {
        QCOMPARE(tr("%n file(s)", nullptr, 1), "1 file");
        QCOMPARE(tr("%n file(s)", nullptr, 0), "0 files");
    }

    void thePagesSpeakTheUsersLanguage()
    {
        if (!QFile::exists(tool("lupdate")))
            QSKIP("Qt's tools for translators are not installed");
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(desk.create("local", {.name = "box"}));
        SP_MUST(makeCatalogue(desk.scratch("sandpiper_ja")));
        QLocale::setDefault(QLocale::Japanese);
        installTranslations({desk.scratch("").c_str()});
        QLocale::setDefault(QLocale::system());
        const auto backToEnglish = qScopeGuard([] {
            qDeleteAll(qApp->findChildren<QTranslator *>());
            installTranslations({});
        });

        Driver driver(desk);
        SP_SHOWS(driver.text("tally"), "«1 session(s)»");
        QVERIFY(driver.openRow("sessions", "box"));
        // Not Policy or a host, whose forms are labelled by the core.
        for (const char *page : {"«Activity»", "«Approvals»"})
            QVERIFY(driver.clickRow("sidebar", page));
        const QStringList left = untranslatedIn(driver.window());
        QVERIFY2(left.isEmpty(), qPrintable(left.join(" | ")));
    }
};

SP_REGISTER_TEST(TranslationTest)

} // namespace sandpiper::test

#include "translation_test.moc"
