// sandpiper-notify WINDOW_PROGRAM: shows the recorder's notifications on the desktop, until its input ends.
//
// Each line of input has these fields, with tabs between them: "alert" or "approval", the address that a click opens,
// the summary, and the lines of the body. A line with only the first field withdraws that notification.

#include "views/common/desktop_notice.h"

#include <QCoreApplication>
#include <QProcess>
#include <QSocketNotifier>

#include <unistd.h>

#include <array>
#include <map>

using sandpiper::DesktopNotice;

int main(int argc, char **argv)
{
    const QCoreApplication application(argc, argv);
    DesktopNotice alerts("Show", DesktopNotice::Lasts::AWhile, nullptr);
    DesktopNotice approvals("Review", DesktopNotice::Lasts::UntilWithdrawn, nullptr);

    std::map<const DesktopNotice *, QString> addresses;
    for (const DesktopNotice *notice : {&alerts, &approvals}) {
        QObject::connect(notice, &DesktopNotice::clicked, [&addresses, notice] {
            QProcess::startDetached(QCoreApplication::arguments().value(1), {"--", addresses[notice]});
        });
    }

    QByteArray unread;
    const QSocketNotifier input(STDIN_FILENO, QSocketNotifier::Read);
    QObject::connect(&input, &QSocketNotifier::activated, [&] {
        std::array<char, 4096> buffer;
        const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
        if (count <= 0) {
            QCoreApplication::exit();
            return;
        }
        QByteArrayList lines = unread.append(buffer.data(), count).split('\n');
        unread = lines.takeLast();
        for (const QByteArray &line : lines) {
            const QStringList fields = QString::fromUtf8(line).split('\t');
            DesktopNotice &notice = fields.front() == "alert" ? alerts : approvals;
            addresses[&notice] = fields.value(1);
            if (fields.size() == 1)
                notice.withdraw();
            else
                notice.show(fields.value(2), fields.mid(3).join('\n'));
        }
    });
    return QCoreApplication::exec();
}
