#pragma once

#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "views/shell/main_window.h"

namespace sandpiper::test {

/// The real window on a desk's fleet, worked by mouse and keyboard. Only widgets that can be seen are found.
class Driver
{
public:
    explicit Driver(Desk &desk);

    [[nodiscard]] MainWindow &window() { return m_window; }
    [[nodiscard]] const LiveFleet &live() const { return m_live; }

    /// Null if it is not on screen. A dialog's widgets come before those behind it.
    template <typename Widget = QWidget>
    [[nodiscard]] Widget *find(const QString &name)
    {
        return qobject_cast<Widget *>(findVisible(name));
    }

    // These wait for their widget, and return whether it came and was enabled.
    [[nodiscard]] bool click(const QString &name);
    [[nodiscard]] bool replaceText(const QString &name, const QString &text);
    [[nodiscard]] bool clickRow(const QString &view, const QString &text, Qt::KeyboardModifiers modifiers = {});
    [[nodiscard]] bool openRow(const QString &view, const QString &text);
    [[nodiscard]] bool clickTab(SessionPage::Tab tab);
    [[nodiscard]] bool clickTab(const QString &bar, const QString &text);
    [[nodiscard]] bool chooseFile(const std::string &file);
    [[nodiscard]] static bool chooseInMenu(const QString &text);
    [[nodiscard]] bool openMenuOf(const QString &view);
    /// Opens a combo box and chooses the first entry that holds `text`.
    [[nodiscard]] bool chooseIn(const QString &choice, const QString &text);
    /// Presses a key, such as "Ctrl+C", wherever the focus is.
    static void press(const QString &keys);

    /// Types a line into the terminal once its shell has prompted.
    [[nodiscard]] bool typeInTerminal(const QString &line);

    /// What a widget shows. A table or tree gives a line for each row that is open to view, with " | " between the
    /// cells.
    [[nodiscard]] QString text(const QString &name);

    /// The line of a table that holds `text`.
    [[nodiscard]] QString row(const QString &view, const QString &text);

private:
    [[nodiscard]] QWidget *findVisible(const QString &name);
    [[nodiscard]] QWidget *await(const QString &name);

    LiveFleet m_live;
    LayoutMemory m_memory;
    MainWindow m_window;
};

} // namespace sandpiper::test

/// Waits until an expression of type QString contains `part`.
#define SP_SHOWS(text, part) QTRY_VERIFY2_WITH_TIMEOUT((text).contains(part), qPrintable(text), waitTimeout)
