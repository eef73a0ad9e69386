#include "core/base/log.h"
#include "core/base/path.h"
#include "core/base/system/signals.h"
#include "views/common/translations.h"
#include "views/hosts/questions.h"
#include "views/shell/allocator.h"
#include "views/shell/main_window.h"

#include <QApplication>
#include <QCommandLineParser>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <thread>

using namespace sandpiper;

namespace {

constexpr int wrongUsage = 2;

bool hasDisplay(const Environment &environment)
{
    return !(environment.get("DISPLAY") + environment.get("WAYLAND_DISPLAY") + environment.get("QT_QPA_PLATFORM"))
                .empty();
}

int complain(const QString &text, int status)
{
    std::fprintf(stderr, "sandpiper: %s\n", qPrintable(text));
    return status;
}

/// An orderly shutdown closes shells and stops commands, which an unresponsive host can drag out. Every store survives
/// an exit at any moment, so nothing is worth a longer wait.
void limitEnding(int status)
{
    std::thread([status] {
        std::this_thread::sleep_for(800ms);
        std::_Exit(status);
    }).detach();
}

} // namespace

int main(int argc, char **argv)
{
    tuneAllocator();

    // This must happen before any thread starts. An orderly shutdown closes the shells, and marks when watching
    // stopped.
    const std::vector<int> endingSignals = {SIGINT, SIGTERM, SIGHUP};
    std::ranges::for_each(endingSignals, blockSignal);

    const Environment environment = Environment::ofThisProcess();
    // Without a display QApplication would abort, even before --help.
    const std::unique_ptr<QCoreApplication> application = hasDisplay(environment)
                                                              ? std::make_unique<QApplication>(argc, argv)
                                                              : std::make_unique<QCoreApplication>(argc, argv);
    QCoreApplication::setApplicationName("sandpiper");
    QCoreApplication::setApplicationVersion(SANDPIPER_VERSION);

    QCommandLineParser parser;
    parser.setApplicationDescription("A console for the sandboxes that AI agents work in.");
    const QCommandLineOption help = parser.addHelpOption();
    const QCommandLineOption version = parser.addVersionOption();
    const QCommandLineOption readOnly("read-only", "Treat every host as read-only.");
    const QCommandLineOption themeName(
        "theme", "The theme for this run: light, dark, or desktop to follow the desktop.", "name", "desktop");
    const QCommandLineOption verbose("verbose", "Trace each request on standard error, without secrets.");
    parser.addOptions({readOnly, themeName, verbose});
    parser.addPositionalArgument("HOST/SESSION", "A session to open.", "[HOST/SESSION]");
    if (!parser.parse(QCoreApplication::arguments()))
        return complain(parser.errorText(), wrongUsage);
    if (parser.isSet(help))
        parser.showHelp();
    if (parser.isSet(version))
        parser.showVersion();
    if (parser.isSet(verbose))
        log::setVerbose();

    const auto *named = std::ranges::find(Preferences::themes, parser.value(themeName).toLower().toStdString());
    if (named == Preferences::themes.end())
        return complain("The theme must be light, dark or desktop.", wrongUsage);
    if (parser.positionalArguments().size() > 1)
        return complain("Name at most one session.", wrongUsage);
    if (!hasDisplay(environment))
        return complain("There is no display to open a window on. Use sandpiperctl to work from a terminal.", 1);

    const SignalListener endings(endingSignals, [repeated = false](int signal) mutable {
        if (std::exchange(repeated, true))
            std::_Exit(128 + signal);
        Mailbox().post([] { QCoreApplication::exit(); });
    });

    Questions questions;
    Fleet fleet(environment, parser.isSet(readOnly), questions.asker());
    log::open(path::join(fleet.folders().state, "sandpiper.log"));
    // This comes first, so that the hosts answer while the window is being built.
    LiveFleet live(fleet);
    installTranslations({QString::fromStdString(path::join(fleet.folders().data, "translations")),
                         QCoreApplication::applicationDirPath() + "/../share/sandpiper/translations"});
    const size_t choice = parser.isSet(themeName)
                              ? named - Preferences::themes.begin()
                              : loadPreferences(fleet.folders().settings).value_or(Preferences()).theme;
    Theme theme(static_cast<Theme::Choice>(choice));
    QGuiApplication::setDesktopFileName("sandpiper");
    QGuiApplication::setWindowIcon(Theme::icon("sandpiper"));

    LayoutMemory memory(live);
    MainWindow window(live, theme, memory);
    for (const QString &address : parser.positionalArguments())
        window.openAddress(address.toStdString());
    window.show();
    const int status = QCoreApplication::exec();
    // The benchmark sets this, so that it times the orderly end and not the limit.
    if (!application->property("quitsWithoutTimeLimit").toBool())
        limitEnding(status);
    return status;
}
