#pragma once

#include "views/common/theme.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QStyledItemDelegate>

#include <variant>

class QCheckBox;
class QComboBox;
class QPlainTextEdit;
class QSplitter;
class QTableView;
class QToolButton;

/// The window's small parts, made the same way everywhere. Roles are styled in resources/theme.qss.
namespace sandpiper {

/// The space between a page's edge and its contents.
constexpr int pageMargin = 20;

/// A generous guess, since a window's frame is not known until it is shown.
constexpr QMargins windowFrame(2, 38, 2, 2);

/// Returns the largest size at which the window and its frame fit on its screen.
[[nodiscard]] QSize roomOnScreen(const QWidget *window);

/// Makes a plain-text label. Every label is made here, so that none takes its text for HTML.
[[nodiscard]] QLabel *makeLabel(const QString &text = {}, const char *role = "");

/// Makes a label that wraps, and whose text can be selected.
[[nodiscard]] QLabel *makeParagraph(const QString &text = {}, const char *role = "");

[[nodiscard]] QPushButton *makeButton(const QString &name, const QString &text, const char *role = "");
[[nodiscard]] QToolButton *makeIconButton(const QString &icon, const QString &description);
[[nodiscard]] QLineEdit *makeField(const QString &name, const QString &description, const QString &placeholder = {});
/// Makes a field for a folder on this computer, with a button that browses for one.
[[nodiscard]] QLineEdit *makeFolderField(const QString &name, const QString &description, const QString &placeholder);
[[nodiscard]] QCheckBox *makeCheckBox(const QString &name, const QString &text);
[[nodiscard]] QComboBox *makeChoice(const QString &name, const QString &description);
void dressChoice(QComboBox *choice, const QString &name, const QString &description);
[[nodiscard]] QFrame *makeRule();

/// Makes two panes side by side, of which the left starts with `leftPercent` of the width.
[[nodiscard]] QSplitter *makeHalves(QWidget *left, QWidget *right, int leftPercent);

/// Makes a pane of plain text to read and copy, in the code font.
[[nodiscard]] QPlainTextEdit *makeTextPane(const QString &name, const QString &description);

/// These two delete themselves when they close.
[[nodiscard]] QMenu *makeMenu(QWidget *parent);
[[nodiscard]] QFileDialog *makeFileDialog(QWidget *parent, const QString &title, QFileDialog::FileMode mode);

/// Asks for a file name without blocking, and asks again before a file would be replaced.
void askWhereToSave(QWidget *parent, const QString &title, const QString &suggestedName,
                    std::function<void(const std::string &file)> chosen);

/// Opens a menu under or over a button, ending where the button does.
void popUpBelow(QMenu *menu, const QWidget *button);
void popUpAbove(QMenu *menu, const QWidget *button);

/// Makes a table that selects whole rows and has no grid.
[[nodiscard]] QTableView *makeTable(const QString &name, const QString &description);
void dressTable(QTableView *table, const QString &name, const QString &description);

void setTone(QWidget *widget, Tone tone);

/// Enables or disables a control. Disabling a focused control directly would move the focus out of its page, and the
/// page's shortcuts with it.
void setUsable(QWidget *control, bool isUsable);

/// Shows or hides a control. Hiding a focused control directly would move the focus to its neighbour, and the next key
/// would press that.
void setOffered(QWidget *control, bool isOffered);

/// Enables a control, or disables it with the reason as its tooltip.
void setAvailable(QWidget *control, const QString &whyNot);

/// Adds a shortcut that works while the focus is in `scope`.
void addShortcut(QWidget *scope, const QKeySequence &keys, std::function<void()> action);

/// Asks without blocking. `confirmed` is called only if the operator presses `verb`; Enter cancels.
void askToConfirm(QWidget *parent, const QString &question, const QString &consequence, const QString &verb,
                  std::function<void()> confirmed);

/// Takes up the spare room in a row or column.
struct Stretch
{
};

/// A widget that takes up the spare room.
struct Grow
{
    QWidget *widget;
};

using LayoutItem = std::variant<QWidget *, QLayout *, Stretch, Grow>;

QBoxLayout *makeRow(std::initializer_list<LayoutItem> items, QMargins margins = {}, int spacing = 8);
QBoxLayout *makeColumn(std::initializer_list<LayoutItem> items, QMargins margins = {}, int spacing = 0);

/// Makes a row of controls above a page's contents.
QBoxLayout *makeToolbar(std::initializer_list<LayoutItem> items);

/// Makes a row with a name and controls, to go above a pane. It keeps its height while they come and go.
QBoxLayout *makePaneHeading(std::initializer_list<LayoutItem> items);

/// Leaves a cell its own colour while its row is selected.
class ToneKeepingDelegate : public QStyledItemDelegate
{
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem *option, const QModelIndex &index) const override;
};

/// One line that shortens itself with "…" rather than widen the window, and shows the whole in its tooltip.
class ElidedLabel : public QLabel
{
public:
    explicit ElidedLabel(const char *role = "");

    void setLine(const QString &text);
    [[nodiscard]] QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent *event) override;
};

} // namespace sandpiper
