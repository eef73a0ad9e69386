#include "views/common/widgets/form_dialog.h"

#include <QGuiApplication>
#include <QScreen>
#include <QScrollArea>

namespace sandpiper {

FormDialog::FormDialog(const QString &title, const QString &verb, QWidget *parent)
    : QDialog(parent)
    , m_form(makeColumn({}, {}, 10))
    , m_scrolling(new QScrollArea)
    , m_outcome(makeParagraph())
    , m_submit(makeButton("submit", verb, "primary"))
    , m_cancel(makeButton("cancel", tr("Cancel")))
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    setFixedWidth(600);
    m_outcome->setObjectName("outcome");
    m_submit->setDefault(true);

    auto *fields = new QWidget;
    fields->setLayout(m_form);
    m_scrolling->setWidget(fields);
    m_scrolling->setWidgetResizable(true);
    m_scrolling->setFocusPolicy(Qt::NoFocus);
    m_scrolling->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    m_buttons = makeRow({Stretch(), m_cancel, m_submit});
    setLayout(makeColumn({makeLabel(title, "title"), m_scrolling, m_outcome, Stretch(), m_buttons},
                         {pageMargin, pageMargin, pageMargin, pageMargin}, 14));
    connect(m_cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_submit, &QPushButton::clicked, this, &FormDialog::submit);
}

void FormDialog::addField(const QString &label, QWidget *field)
{
    QLabel *name = makeLabel(label);
    name->setBuddy(field);
    name->setFixedWidth(80);
    auto *row = new QWidget;
    row->setLayout(makeRow({name, Grow{field}}, {}, 16));
    m_form->addWidget(row);
    if (field->focusPolicy() & Qt::TabFocus)
        m_lastField = field;
}

void FormDialog::addWideField(QWidget *field)
{
    m_form->addWidget(field);
    if (field->focusPolicy() & Qt::TabFocus)
        m_lastField = field;
}

void FormDialog::setFieldVisible(QWidget *field, bool visible)
{
    field->parentWidget()->setVisible(visible);
}

bool FormDialog::isFieldVisible(const QWidget *field) const
{
    return field->isVisibleTo(this);
}

void FormDialog::addSideButton(QPushButton *button)
{
    m_buttons->insertWidget(0, button);
}

void FormDialog::preferCancel()
{
    m_cancel->setDefault(true);
    m_cancel->setFocus();
}

void FormDialog::showBusy(const QString &what)
{
    showOutcome(what, Tone::Muted);
    m_submit->setEnabled(false);
}

void FormDialog::showOutcome(const QString &text, Tone tone)
{
    m_outcome->setText(text);
    setTone(m_outcome, tone);
    m_submit->setEnabled(true);
    fitHeight();
}

void FormDialog::showDone(const QString &text, Tone tone)
{
    m_submit->hide();
    for (QLineEdit *field : findChildren<QLineEdit *>())
        field->setEnabled(false);
    m_cancel->setText(tr("Done"));
    preferCancel();
    showOutcome(text, tone);
}

void FormDialog::showEvent(QShowEvent *event)
{
    if (!m_lastField && m_submit->isDefault() && !focusWidget())
        m_submit->setFocus();
    // Tab follows the order in which widgets came into the dialog, and the buttons came first.
    QWidget *previous = m_lastField;
    for (int place = 0; place < m_buttons->count(); ++place) {
        if (QWidget *button = m_buttons->itemAt(place)->widget())
            setTabOrder(std::exchange(previous, button), button);
    }
    fitHeight();
    QDialog::showEvent(event);
}

void FormDialog::fitHeight()
{
    const auto heightOf = [](QLayout *layout, int width) {
        layout->activate();
        return layout->hasHeightForWidth() ? layout->totalHeightForWidth(width) : layout->totalSizeHint().height();
    };
    constexpr int frame = windowFrame.top() + windowFrame.bottom();
    constexpr int minShown = 100;
    QRect room = screen()->availableGeometry();
    // On Wayland it cannot move, so from the middle of the screen it has only the room below it.
    if (isVisible() && QGuiApplication::platformName().startsWith("wayland"))
        room.setHeight((room.height() + m_firstHeight + frame) / 2);
    const int wanted = heightOf(m_form, width() - 2 * pageMargin);
    m_scrolling->setFixedHeight(wanted);
    const int lacking = std::max(heightOf(layout(), width()) + frame - room.height(), 0);
    m_scrolling->setFixedHeight(std::max(wanted - lacking, std::min(wanted, minShown)));
    m_scrolling->setVerticalScrollBarPolicy(lacking > 0 ? Qt::ScrollBarAsNeeded : Qt::ScrollBarAlwaysOff);
    setFixedHeight(heightOf(layout(), width()));

    if (!isVisible())
        m_firstHeight = height();

    // Growing must not take the buttons off the screen.
    if (const int excess = frameGeometry().bottom() - room.bottom(); isVisible() && excess > 0)
        move(x(), std::max(y() - excess, room.top()));
}

} // namespace sandpiper
