#pragma once

#include "views/common/notices.h"

#include <QDialog>

class QFormLayout;

namespace sandpiper {

/// Fields, a line for what came of them, and Cancel beside one main button. A failure leaves what was typed.
class FormDialog : public QDialog
{
    Q_OBJECT

protected:
    FormDialog(const QString &title, const QString &verb, QWidget *parent);

    virtual void submit() = 0;

    [[nodiscard]] QFormLayout &form() const { return *m_form; }
    void addField(const QString &label, QWidget *field);

    /// Puts a button at the left of the bottom row.
    void addSideButton(QPushButton *button);

    /// While it is busy the main button is off.
    void showBusy(const QString &what);
    void showOutcome(const QString &text, Tone tone);

    /// Call after showing or hiding fields.
    void fitHeight();

    void showEvent(QShowEvent *event) override;

private:
    QFormLayout *m_form;
    QLabel *m_outcome;
    QPushButton *m_submit;
    QBoxLayout *m_buttons;
};

} // namespace sandpiper
