// A Qt plug-in that times the real program's GUI thread, and works its table. It reads a command on each line, and
// answers each with a line of numbers.

#include <QApplication>
#include <QComboBox>
#include <QElapsedTimer>
#include <QFile>
#include <QGenericPlugin>
#include <QLineEdit>
#include <QListView>
#include <QMainWindow>
#include <QSocketNotifier>
#include <QTabBar>
#include <QTableView>
#include <QTimer>

#include <cstdio>

class StallProbe : public QObject
{
public:
    StallProbe()
    {
        m_ticks.setTimerType(Qt::PreciseTimer);
        m_ticks.callOnTimeout(this, &StallProbe::tick);
        if (m_commands.open(stdin, QFile::ReadOnly))
            QTimer::singleShot(0, this, &StallProbe::listen);
    }

private:
    static double millisecondsOf(const QElapsedTimer &timer) { return static_cast<double>(timer.nsecsElapsed()) / 1e6; }

    void listen()
    {
        connect(new QSocketNotifier(0, QSocketNotifier::Read, this), &QSocketNotifier::activated, this, [this] {
            const QString line = m_commands.readLine().trimmed();
            std::printf("%s\n", qPrintable(answer(line.section(' ', 0, 0), line.section(' ', 1))));
            std::fflush(stdout);
        });
    }

    /// A tick that is a millisecond late marks a stall.
    void tick()
    {
        if (const double gap = millisecondsOf(m_sinceTick); gap >= 2)
            m_stalls.push_back(gap);
        m_sinceTick.start();
    }

    QString answer(const QString &command, const QString &argument)
    {
        const QWidgetList windows = QApplication::topLevelWidgets();
        QWidget *window = *std::ranges::find_if(windows, [](QWidget *one) { return qobject_cast<QMainWindow *>(one); });
        auto *table = window->findChild<QTableView *>("sessions");
        if (command == "rows")
            return QString::number(table->model()->rowCount());
        if (command == "stalls")
            return takeStalls();

        QElapsedTimer spent;
        spent.start();
        if (command == "filter") {
            window->findChild<QLineEdit *>("filter")->setText(argument);
        } else if (command == "sort") {
            table->sortByColumn(argument.toInt(), Qt::DescendingOrder);
        } else if (command == "select") {
            table->selectAll();
        } else if (command == "page") {
            auto *sidebar = window->findChild<QListView *>("sidebar");
            const QAbstractItemModel *pages = sidebar->model();
            // A window that has only just opened has an empty sidebar.
            while (pages->rowCount() == 0)
                QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents | QEventLoop::ExcludeSocketNotifiers);
            Q_EMIT sidebar->clicked(pages->match(pages->index(0, 0), Qt::DisplayRole, argument).at(0));
        } else if (command == "group") {
            window->findChild<QComboBox *>("usageGrouping")->setCurrentText(argument);
        } else if (command == "chart") {
            chart(*window, argument);
        } else if (command == "tab") {
            window->findChild<QTabBar *>("tabs")->setCurrentIndex(argument.toInt());
        } else if (command == "minimise") {
            window->showMinimized();
        }
        // A huge table is worked out over several turns of the event loop.
        while (table->model()->property("isJudging").toBool())
            QCoreApplication::processEvents(QEventLoop::ExcludeSocketNotifiers);
        table->viewport()->repaint();
        return QString::number(millisecondsOf(spent));
    }

    /// Returns once the totals are those of another period, and the window has been painted.
    static void chart(QWidget &window, const QString &period)
    {
        const QAbstractItemModel *totals = window.findChild<QTableView *>("usageTotals")->model();
        const QVariant before = totals->index(0, 2).data();
        window.findChild<QComboBox *>("usagePeriod")->setCurrentText(period);
        while (totals->index(0, 2).data() == before)
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents | QEventLoop::ExcludeSocketNotifiers);
        window.repaint();
    }

    /// Since it was last asked: the 99th percentile and the worst.
    QString takeStalls()
    {
        std::vector<double> stalls = std::exchange(m_stalls, {0});
        std::ranges::sort(stalls);
        m_ticks.start(1);
        m_sinceTick.start();
        return QString("%1 %2").arg(stalls.at(stalls.size() * 99 / 100)).arg(stalls.back());
    }

    QFile m_commands;
    QTimer m_ticks;
    QElapsedTimer m_sinceTick;
    std::vector<double> m_stalls = {0};
};

class StallProbePlugin : public QGenericPlugin
{
    Q_OBJECT
    Q_PLUGIN_METADATA(IID QGenericPluginFactoryInterface_iid FILE "stall_probe.json")

public:
    QObject *create(const QString &, const QString &) override
    {
        QCoreApplication::instance()->setProperty("quitsWithoutTimeLimit", true);
        return new StallProbe;
    }
};

#include "stall_probe.moc"
