// A Qt plug-in that reports each painting of a table, so that the real program is measured and carries no code for it.
// Each line is the time in microseconds, then "|FIRST SECOND" for the first two cells of every row.

#include <QCoreApplication>
#include <QGenericPlugin>
#include <QTableView>
#include <QTimer>

#include <chrono>
#include <cstdio>

class PaintProbe : public QObject
{
public:
    PaintProbe() { QCoreApplication::instance()->installEventFilter(this); }

protected:
    bool eventFilter(QObject *watched, QEvent *event) override
    {
        const auto *table = event->type() == QEvent::Paint ? qobject_cast<QTableView *>(watched->parent()) : nullptr;
        if (!table || watched != table->viewport())
            return false;

        QString rows;
        const QAbstractItemModel &model = *table->model();
        for (int row = 0; row < model.rowCount(); ++row)
            rows += '|' + model.index(row, 0).data().toString() + ' ' + model.index(row, 1).data().toString();
        // By the time this runs, the painting has been done and sent to the display.
        QTimer::singleShot(0, this, [rows] {
            const long long microseconds =
                std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
            std::printf("%lld%s\n", microseconds, qUtf8Printable(rows));
            std::fflush(stdout);
        });
        return false;
    }
};

class PaintProbePlugin : public QGenericPlugin
{
    Q_OBJECT
    Q_PLUGIN_METADATA(IID QGenericPluginFactoryInterface_iid FILE "paint_probe.json")

public:
    QObject *create(const QString &, const QString &) override { return new PaintProbe; }
};

#include "paint_probe.moc"
