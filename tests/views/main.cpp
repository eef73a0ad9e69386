#include "tests/support/registry.h"
#include "views/common/translations.h"

#include <QApplication>

int main(int argc, char **argv)
{
    if (qEnvironmentVariableIsEmpty("DISPLAY"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    // With no address libdbus forks to launch a bus, and under AddressSanitizer that child can hang.
    qputenv("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);
    sandpiper::installTranslations({});
    return sandpiper::test::runRegisteredTests(QApplication::arguments());
}
