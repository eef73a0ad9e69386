#include "views/common/widgets/widgets.h"

#include "views/common/words.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QPlainTextEdit>
#include <QScreen>
#include <QShortcut>
#include <QSplitter>
#include <QStandardPaths>
#include <QStyle>
#include <QTableView>
#include <QToolButton>

namespace sandpiper {
namespace {

QBoxLayout *makeBox(QBoxLayout::Direction direction, std::initializer_list<LayoutItem> items, QMargins margins,
                    int spacing)
{
    auto *box = new QBoxLayout(direction);
    box->setContentsMargins(margins);
    box->setSpacing(spacing);
    for (const LayoutItem &item : items) {
        if (const auto *widget = std::get_if<QWidget *>(&item))
            box->addWidget(*widget);
        else if (const auto *layout = std::get_if<QLayout *>(&item))
            box->addLayout(*layout);
        else if (const auto *growing = std::get_if<Grow>(&item))
            box->addWidget(growing->widget, 1);
        else
            box->addStretch(1);
    }
    return box;
}

template <typename Control>
Control *named(const QString &name, const QString &description)
{
    auto *control = new Control;
    control->setObjectName(name);
    control->setAccessibleName(description);
    return control;
}

} // namespace

QSize roomOnScreen(const QWidget *window)
{
    return window->screen()->availableSize().shrunkBy(windowFrame);
}

QLabel *makeLabel(const QString &text, const char *role)
{
    auto *label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", role);
    label->setText(text);
    return label;
}

QLabel *makeParagraph(const QString &text, const char *role)
{
    QLabel *label = makeLabel(text, role);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // One endless word from a sandbox must not widen the window.
    label->setMinimumWidth(40);
    return label;
}

QPushButton *makeButton(const QString &name, const QString &text, const char *role)
{
    // Enter presses the button that has the focus. Qt's autoDefault would also have it press the first one from a
    // field.
    struct Button final : QPushButton
    {
        using QPushButton::QPushButton;

        void keyPressEvent(QKeyEvent *event) override
        {
            if (event->matches(QKeySequence::InsertParagraphSeparator))
                click();
            else
                QPushButton::keyPressEvent(event);
        }
    };
    auto *button = new Button(text);
    button->setObjectName(name);
    button->setProperty("role", role);
    button->setAutoDefault(false);
    return button;
}

QToolButton *makeIconButton(const QString &icon, const QString &description)
{
    auto *button = named<QToolButton>(icon, description);
    button->setIcon(Theme::icon(icon));
    button->setToolTip(description);
    return button;
}

QLineEdit *makeField(const QString &name, const QString &description, const QString &placeholder)
{
    auto *field = named<QLineEdit>(name, description);
    field->setPlaceholderText(placeholder);
    field->setMaxLength(4096);
    return field;
}

QLineEdit *makeFolderField(const QString &name, const QString &description, const QString &placeholder)
{
    QLineEdit *field = makeField(name, description, placeholder);
    QAction *browse = field->addAction(Theme::icon("folder"), QLineEdit::TrailingPosition);
    browse->setText(QObject::tr("Choose a folder"));
    QObject::connect(browse, &QAction::triggered, field, [field] {
        QFileDialog *dialog = makeFileDialog(field, field->accessibleName(), QFileDialog::Directory);
        QObject::connect(dialog, &QFileDialog::fileSelected, field, [field](const QString &folder) {
            field->setText(folder);
            Q_EMIT field->editingFinished();
        });
        dialog->open();
    });
    return field;
}

QCheckBox *makeCheckBox(const QString &name, const QString &text)
{
    auto *box = new QCheckBox(text);
    box->setObjectName(name);
    box->setAccessibleName(QString(text).remove('&'));
    return box;
}

void dressChoice(QComboBox *choice, const QString &name, const QString &description)
{
    // Scrolling a form past a choice must not change it.
    struct WheelGuard final : QObject
    {
        using QObject::QObject;

        bool eventFilter(QObject *, QEvent *event) override
        {
            if (event->type() != QEvent::Wheel)
                return false;
            event->ignore();
            return true;
        }
    };
    choice->installEventFilter(new WheelGuard(choice));
    choice->setFocusPolicy(Qt::StrongFocus);
    choice->setObjectName(name);
    choice->setAccessibleName(description);
    // The default delegate ignores the style sheet's padding.
    choice->setItemDelegate(new QStyledItemDelegate(choice));
}

QComboBox *makeChoice(const QString &name, const QString &description)
{
    auto *choice = new QComboBox;
    dressChoice(choice, name, description);
    return choice;
}

QFrame *makeRule()
{
    auto *rule = new QFrame;
    rule->setProperty("role", "rule");
    rule->setFixedHeight(1);
    return rule;
}

QSplitter *makeHalves(QWidget *left, QWidget *right, int leftPercent)
{
    auto *halves = new QSplitter;
    halves->setHandleWidth(1);
    halves->setChildrenCollapsible(false);
    halves->addWidget(left);
    halves->addWidget(right);
    halves->setSizes({100 * leftPercent, 100 * (100 - leftPercent)});
    return halves;
}

QPlainTextEdit *makeTextPane(const QString &name, const QString &description)
{
    auto *pane = named<QPlainTextEdit>(name, description);
    pane->setReadOnly(true);
    pane->setUndoRedoEnabled(false);
    pane->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    pane->setFont(Theme::codeFont());
    pane->setTabStopDistance(8 * QFontMetricsF(Theme::codeFont()).horizontalAdvance(' '));
    pane->document()->setDocumentMargin(12);
    return pane;
}

QMenu *makeMenu(QWidget *parent)
{
    auto *menu = new QMenu(parent);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    return menu;
}

QFileDialog *makeFileDialog(QWidget *parent, const QString &title, QFileDialog::FileMode mode)
{
    auto *dialog = new QFileDialog(parent, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    dialog->setViewMode(QFileDialog::List);
    dialog->setOption(QFileDialog::ShowDirsOnly, mode == QFileDialog::Directory);
    return dialog;
}

void askWhereToSave(QWidget *parent, const QString &title, const QString &suggestedName,
                    std::function<void(const std::string &)> chosen)
{
    QFileDialog *dialog = makeFileDialog(parent, title, QFileDialog::AnyFile);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDirectory(QStandardPaths::writableLocation(QStandardPaths::DownloadLocation));
    dialog->selectFile(suggestedName);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, [chosen = std::move(chosen)](const QString &file) {
        chosen(QFile::encodeName(file).toStdString());
    });
    dialog->open();
}

void popUpBelow(QMenu *menu, const QWidget *button)
{
    menu->popup(button->mapToGlobal(QPoint(button->width() - menu->sizeHint().width(), button->height())));
}

void popUpAbove(QMenu *menu, const QWidget *button)
{
    menu->popup(button->mapToGlobal(QPoint(button->width() - menu->sizeHint().width(), -menu->sizeHint().height())));
}

QTableView *makeTable(const QString &name, const QString &description)
{
    auto *table = new QTableView;
    dressTable(table, name, description);
    return table;
}

void dressTable(QTableView *table, const QString &name, const QString &description)
{
    table->setObjectName(name);
    table->setAccessibleName(description);
    table->setSelectionBehavior(QTableView::SelectRows);
    table->setEditTriggers(QTableView::NoEditTriggers);
    table->setHorizontalScrollMode(QTableView::ScrollPerPixel);
    table->setItemDelegate(new ToneKeepingDelegate(table));
    table->setShowGrid(false);
    table->setWordWrap(false);
    table->setTabKeyNavigation(false);
    table->verticalHeader()->hide();
    table->verticalHeader()->setDefaultSectionSize(30);
    table->horizontalHeader()->setHighlightSections(false);
    table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
}

void setTone(QWidget *widget, Tone tone)
{
    static constexpr std::array names = {"", "muted", "good", "warning", "bad", "asleep", "busy"};
    const QString name = names.at(static_cast<size_t>(tone));
    if (widget->property("tone").toString() == name)
        return;
    widget->setProperty("tone", name);
    widget->style()->unpolish(widget);
    widget->style()->polish(widget);
}

void setUsable(QWidget *control, bool isUsable)
{
    if (!isUsable && control->hasFocus())
        control->parentWidget()->setFocus();
    control->setEnabled(isUsable);
}

void setOffered(QWidget *control, bool isOffered)
{
    // This does not use hasFocus(), which is false while a dialog that the control opened is in front.
    if (!isOffered && control->window()->focusWidget() == control)
        control->parentWidget()->setFocus();
    control->setVisible(isOffered);
}

void setAvailable(QWidget *control, const QString &whyNot)
{
    setUsable(control, whyNot.isEmpty());
    control->setToolTip(plainToolTip(whyNot));
}

void addShortcut(QWidget *scope, const QKeySequence &keys, std::function<void()> action)
{
    auto *shortcut = new QShortcut(keys, scope);
    shortcut->setContext(scope->isWindow() && scope->inherits("QMainWindow") ? Qt::WindowShortcut
                                                                             : Qt::WidgetWithChildrenShortcut);
    QObject::connect(shortcut, &QShortcut::activated, scope, std::move(action));
}

void askToConfirm(QWidget *parent, const QString &question, const QString &consequence, const QString &verb,
                  std::function<void()> confirmed)
{
    auto *dialog = new QDialog(parent);
    dialog->setObjectName("question");
    dialog->setWindowTitle(verb);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton *cancel = makeButton("cancel", QObject::tr("Cancel"));
    QPushButton *confirm = makeButton("confirm", verb, "danger");
    cancel->setDefault(true);
    QLabel *explanation = makeParagraph(consequence);
    explanation->setObjectName("consequence");
    dialog->setLayout(
        makeColumn({makeParagraph(question, "heading"), explanation, Stretch(), makeRow({Stretch(), cancel, confirm})},
                   {pageMargin, pageMargin, pageMargin, pageMargin}, 12));
    dialog->resize(460, dialog->heightForWidth(460));

    QObject::connect(cancel, &QPushButton::clicked, dialog, &QDialog::reject);
    QObject::connect(confirm, &QPushButton::clicked, dialog, &QDialog::accept);
    QObject::connect(dialog, &QDialog::accepted, parent, std::move(confirmed));
    dialog->open();
    cancel->setFocus();
}

void ToneKeepingDelegate::initStyleOption(QStyleOptionViewItem *option, const QModelIndex &index) const
{
    QStyledItemDelegate::initStyleOption(option, index);
    option->palette.setBrush(QPalette::HighlightedText, option->palette.text());
}

QBoxLayout *makeRow(std::initializer_list<LayoutItem> items, QMargins margins, int spacing)
{
    return makeBox(QBoxLayout::LeftToRight, items, margins, spacing);
}

QBoxLayout *makeColumn(std::initializer_list<LayoutItem> items, QMargins margins, int spacing)
{
    return makeBox(QBoxLayout::TopToBottom, items, margins, spacing);
}

QBoxLayout *makeToolbar(std::initializer_list<LayoutItem> items)
{
    return makeRow(items, {pageMargin, 13, pageMargin, 13});
}

QBoxLayout *makePaneHeading(std::initializer_list<LayoutItem> items)
{
    QBoxLayout *row = makeRow(items, {14, 6, pageMargin, 6});
    row->addStrut(30);
    return row;
}

ElidedLabel::ElidedLabel(const char *role)
{
    setTextFormat(Qt::PlainText);
    setProperty("role", role);
}

void ElidedLabel::setLine(const QString &text)
{
    setText(text);
    setToolTip(plainToolTip(text));
}

QSize ElidedLabel::minimumSizeHint() const
{
    return {20, QLabel::minimumSizeHint().height()};
}

void ElidedLabel::paintEvent(QPaintEvent *)
{
    const bool fits = QLabel::sizeHint().width() <= width();
    const QString line = fits ? text() : fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width());
    QPainter(this).drawText(contentsRect(), static_cast<int>(alignment()) | Qt::TextSingleLine, line);
}

} // namespace sandpiper
