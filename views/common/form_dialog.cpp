#include "views/common/form_dialog.h"

#include <QFormLayout>

namespace sandpiper {

FormDialog::FormDialog(const QString &title, const QString &verb, QWidget *parent)
    : QDialog(parent)
    , m_form(new QFormLayout)
    , m_outcome(makeParagraph())
    , m_submit(makeButton("submit", verb, "primary"))
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    setFixedWidth(600);
    m_form->setHorizontalSpacing(16);
    m_form->setVerticalSpacing(10);
    m_outcome->setObjectName("outcome");
    m_submit->setDefault(true);

    QPushButton *cancel = makeButton("cancel", tr("Cancel"));
    m_buttons = makeRow({Stretch(), cancel, m_submit});
    setLayout(makeColumn({makeLabel(title, "title"), m_form, m_outcome, Stretch(), m_buttons},
                         {pageMargin, pageMargin, pageMargin, pageMargin}, 14));
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_submit, &QPushButton::clicked, this, &FormDialog::submit);
}

void FormDialog::addField(const QString &label, QWidget *field)
{
    QLabel *name = makeLabel(label);
    name->setBuddy(field);
    name->setMinimumWidth(80);
    m_form->addRow(name, field);
}

void FormDialog::addSideButton(QPushButton *button)
{
    m_buttons->insertWidget(0, button);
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

void FormDialog::showEvent(QShowEvent *event)
{
    // Tab follows the order in which widgets came into the dialog, and the buttons came first.
    QWidget *previous = nullptr;
    for (int row = 0; row < m_form->rowCount(); ++row) {
        if (QWidget *field = m_form->itemAt(row, QFormLayout::FieldRole)->widget(); field->focusPolicy() & Qt::TabFocus)
            previous = field;
    }
    for (int place = 0; place < m_buttons->count(); ++place) {
        if (QWidget *button = m_buttons->itemAt(place)->widget())
            setTabOrder(std::exchange(previous, button), button);
    }
    fitHeight();
    QDialog::showEvent(event);
}

void FormDialog::fitHeight()
{
    layout()->activate();
    setFixedHeight(layout()->totalHeightForWidth(width()));
}

} // namespace sandpiper
