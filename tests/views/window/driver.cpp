#include "tests/views/window/driver.h"

#include "views/terminal/terminal_view.h"

#include <QApplication>
#include <QComboBox>
#include <QContextMenuEvent>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPointer>
#include <QTabBar>
#include <QTreeView>

namespace sandpiper::test {
namespace {

Theme &sharedTheme()
{
    static auto *theme = new Theme(Theme::Choice::Light, qApp);
    return *theme;
}

QModelIndexList rowsOf(const QAbstractItemView &view, const QModelIndex &parent = {})
{
    const auto *tree = qobject_cast<const QTreeView *>(&view);
    QModelIndexList rows;
    for (int row = 0; view.model() && row < view.model()->rowCount(parent); ++row) {
        rows << view.model()->index(row, 0, parent);
        if (tree && tree->isExpanded(rows.back()))
            rows << rowsOf(view, rows.back());
    }
    return rows;
}

QStringList linesIn(const QAbstractItemView &view)
{
    QStringList lines;
    for (const QModelIndex &row : rowsOf(view)) {
        QStringList cells;
        for (int column = 0; column < view.model()->columnCount(); ++column)
            cells << row.siblingAtColumn(column).data().toString().replace('\n', ' ');
        lines << cells.join(" | ");
    }
    return lines;
}

} // namespace

Driver::Driver(Desk &desk)
    : m_live(desk.fleet())
    , m_memory(m_live)
    , m_window(m_live, sharedTheme(), m_memory)
{
    m_window.show();
    m_window.activateWindow();
    if (!QTest::qWaitForWindowActive(&m_window, waitTimeout))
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
    return QTest::qWaitFor(isReady, waitTimeout) ? findVisible(name) : nullptr;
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
    if (!QTest::qWaitFor([&] { return !row(view, text).isEmpty(); }, waitTimeout))
        return false;
    auto *list = find<QAbstractItemView>(view);
    const QModelIndex index = rowsOf(*list).at(linesIn(*list).indexOf(row(view, text)));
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

bool Driver::clickTab(const QString &bar, const QString &text)
{
    auto *tabs = qobject_cast<QTabBar *>(await(bar));
    const auto place = [&] {
        for (int tab = 0; tab < tabs->count(); ++tab) {
            if (tabs->tabText(tab).contains(text))
                return tab;
        }
        return -1;
    };
    if (!tabs || !QTest::qWaitFor([&] { return place() >= 0; }, waitTimeout))
        return false;
    QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(place()).center());
    return true;
}

bool Driver::chooseFile(const std::string &file)
{
    QWidget *field = await("fileNameEdit");
    if (!field || !QTest::qWaitForWindowExposed(field->window(), waitTimeout))
        return false;
    // Qt's dialog reads folders on another thread, and may open its list of completions, or enter a folder on the way
    // and empty the field, at any moment.
    const QPointer<QWidget> stillThere = field;
    const auto isClosed = [&stillThere] { return !stillThere || !stillThere->isVisible(); };
    for (int presses = 0; presses < 5 && !isClosed(); ++presses) {
        // The path goes in at once. Typed key by key into a dialog that is not active yet, every folder on the way
        // stays selected, and Qt then closes the dialog without reporting a choice.
        field->setFocus();
        qobject_cast<QLineEdit *>(field)->setText(file.c_str());
        if (QWidget *completions = QApplication::activePopupWidget())
            completions->close();
        QTest::keyClick(field, Qt::Key_Return);
        std::ignore = QTest::qWaitFor(isClosed, 1000);
    }
    return isClosed();
}

bool Driver::chooseInMenu(const QString &text)
{
    auto *menu = qobject_cast<QMenu *>(QApplication::activePopupWidget());
    for (QAction *action : menu ? menu->actions() : QList<QAction *>()) {
        if (action->text().startsWith(text) && action->isEnabled()) {
            // In later versions of Qt, a click only closes a menu unless the pointer has travelled since it opened.
            const QPoint target = menu->actionGeometry(action).center();
            for (int step = 10; step >= 0; --step) {
                const QPoint place = target - QPoint(step, 0);
                QMouseEvent move(QEvent::MouseMove, place, menu->mapToGlobal(place), {}, {}, {});
                QApplication::sendEvent(menu, &move);
            }
            QTest::mouseClick(menu, Qt::LeftButton, {}, target);
            return true;
        }
    }
    return false;
}

bool Driver::openMenuOf(const QString &view)
{
    auto *list = qobject_cast<QAbstractItemView *>(await(view));
    if (!list)
        return false;
    const QPoint place = list->visualRect(list->currentIndex()).center();
    QContextMenuEvent event(QContextMenuEvent::Mouse, place, list->viewport()->mapToGlobal(place));
    QApplication::sendEvent(list->viewport(), &event);
    return QApplication::activePopupWidget() != nullptr;
}

bool Driver::chooseIn(const QString &choice, const QString &text)
{
    auto *box = qobject_cast<QComboBox *>(await(choice));
    if (!box || !QTest::qWaitFor([&] { return box->findText(text, Qt::MatchContains) >= 0; }, waitTimeout))
        return false;
    QTest::mouseClick(box, Qt::LeftButton);
    box->view()->setCurrentIndex(box->model()->index(box->findText(text, Qt::MatchContains), 0));
    QTest::keyClick(box->view(), Qt::Key_Return);
    return true;
}

void Driver::press(const QString &keys)
{
    const QKeyCombination key = QKeySequence(keys)[0];
    QTest::keyClick(QApplication::focusWidget(), key.key(), key.keyboardModifiers());
}

bool Driver::typeInTerminal(const QString &line)
{
    const auto hasPrompted = [this] {
        return text("terminal").trimmed().endsWith('#') || text("terminal").trimmed().endsWith('$');
    };
    if (!QTest::qWaitFor(hasPrompted, waitTimeout))
        return false;
    QTest::keyClicks(find("terminal"), line);
    QTest::keyClick(find("terminal"), Qt::Key_Return);
    return true;
}

QString Driver::text(const QString &name)
{
    QWidget *widget = findVisible(name);
    if (const auto *view = qobject_cast<QAbstractItemView *>(widget))
        return linesIn(*view).join('\n');
    if (const auto *terminal = qobject_cast<TerminalView *>(widget))
        return terminal->text();
    if (const auto *pane = qobject_cast<StatePane *>(widget))
        return pane->message();
    if (const auto *banner = qobject_cast<Banner *>(widget))
        return banner->text();
    if (const auto *editor = qobject_cast<QPlainTextEdit *>(widget))
        return editor->toPlainText();
    if (const auto *document = qobject_cast<QTextEdit *>(widget))
        return document->toPlainText();
    if (const auto *choice = qobject_cast<QComboBox *>(widget))
        return choice->currentText();
    return widget ? widget->property("text").toString() : QString();
}

QString Driver::row(const QString &view, const QString &text)
{
    return this->text(view).split('\n').filter(text).value(0);
}

} // namespace sandpiper::test
