#include "tests/views/window/driver.h"

#include "views/terminal/terminal_view.h"

#include <QApplication>
#include <QPlainTextEdit>
#include <QTabBar>

namespace sandpiper::test {
namespace {

Theme &sharedTheme()
{
    static auto *theme = new Theme(Theme::Choice::Light, qApp);
    return *theme;
}

QStringList linesOf(const QAbstractItemModel &model)
{
    QStringList lines;
    for (int row = 0; row < model.rowCount(); ++row) {
        QStringList cells;
        for (int column = 0; column < model.columnCount(); ++column)
            cells << model.index(row, column).data().toString();
        lines << cells.join(" | ");
    }
    return lines;
}

} // namespace

Driver::Driver(Desk &desk)
    : m_live(desk.fleet())
    , m_window(m_live, sharedTheme())
{
    m_window.show();
    m_window.activateWindow();
    if (!QTest::qWaitForWindowActive(&m_window, patience))
        qFatal("The window did not become active");
}

QWidget *Driver::findVisible(const QString &name)
{
    QWidget *dialog =
        QApplication::activePopupWidget() ? QApplication::activePopupWidget() : QApplication::activeModalWidget();
    for (const QWidget *top : {dialog, static_cast<QWidget *>(&m_window)}) {
        for (QWidget *widget : top ? top->findChildren<QWidget *>(name) : QWidgetList()) {
            if (widget->isVisible())
                return widget;
        }
    }
    return nullptr;
}

QWidget *Driver::await(const QString &name)
{
    const auto isReady = [&] { return findVisible(name) && findVisible(name)->isEnabled(); };
    return QTest::qWaitFor(isReady, patience) ? findVisible(name) : nullptr;
}

bool Driver::click(const QString &name)
{
    QWidget *widget = await(name);
    // Near the left edge, where a check box is too.
    if (widget)
        QTest::mouseClick(widget, Qt::LeftButton, {}, QPoint(10, widget->height() / 2));
    return widget != nullptr;
}

bool Driver::replaceText(const QString &name, const QString &text)
{
    QWidget *field = await(name);
    if (!field)
        return false;
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, text);
    // Real keys go wherever the focus has gone meanwhile.
    return field->window()->focusWidget() == field;
}

bool Driver::clickRow(const QString &view, const QString &text, Qt::KeyboardModifiers modifiers)
{
    if (!QTest::qWaitFor([&] { return !row(view, text).isEmpty(); }, patience))
        return false;
    auto *list = find<QAbstractItemView>(view);
    const QModelIndex index =
        list->model()->index(static_cast<int>(linesOf(*list->model()).indexOf(row(view, text))), 0);
    list->scrollTo(index);
    QTest::mouseClick(list->viewport(), Qt::LeftButton, modifiers, list->visualRect(index).center());
    return true;
}

bool Driver::openRow(const QString &view, const QString &text)
{
    if (!clickRow(view, text))
        return false;
    QTest::keyClick(find(view), Qt::Key_Return);
    return true;
}

bool Driver::clickTab(SessionPage::Tab tab)
{
    auto *bar = qobject_cast<QTabBar *>(await("tabs"));
    if (bar)
        QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(tab).center());
    return bar != nullptr;
}

bool Driver::chooseFile(const std::string &file)
{
    QWidget *field = await("fileNameEdit");
    if (!field || !QTest::qWaitForWindowExposed(field->window(), patience)
        || !replaceText("fileNameEdit", file.c_str()))
        return false;
    QTest::keyClick(field, Qt::Key_Return);
    return true;
}

bool Driver::typeInTerminal(const QString &line)
{
    const auto hasPrompted = [this] {
        return text("terminal").trimmed().endsWith('#') || text("terminal").trimmed().endsWith('$');
    };
    if (!QTest::qWaitFor(hasPrompted, patience))
        return false;
    QTest::keyClicks(find("terminal"), line);
    QTest::keyClick(find("terminal"), Qt::Key_Return);
    return true;
}

QString Driver::text(const QString &name)
{
    QWidget *widget = findVisible(name);
    if (const auto *view = qobject_cast<QAbstractItemView *>(widget))
        return linesOf(*view->model()).join('\n');
    if (const auto *terminal = qobject_cast<TerminalView *>(widget))
        return terminal->text();
    if (const auto *pane = qobject_cast<StatePane *>(widget))
        return pane->message();
    if (const auto *banner = qobject_cast<Banner *>(widget))
        return banner->text();
    if (const auto *editor = qobject_cast<QPlainTextEdit *>(widget))
        return editor->toPlainText();
    return widget ? widget->property("text").toString() : QString();
}

QString Driver::row(const QString &view, const QString &text)
{
    return this->text(view).split('\n').filter(text).value(0);
}

} // namespace sandpiper::test
