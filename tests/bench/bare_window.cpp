// The peer: the least that a Qt program can do and still show a table.

#include <QApplication>
#include <QTableWidget>

int main(int argc, char **argv)
{
    const QApplication application(argc, argv);
    QTableWidget table(20, 8);
    for (int row = 0; row < table.rowCount(); ++row) {
        for (int column = 0; column < table.columnCount(); ++column)
            table.setItem(row, column, new QTableWidgetItem(QString("cell %1").arg(row)));
    }
    table.resize(1360, 820);
    table.show();
    return QApplication::exec();
}
