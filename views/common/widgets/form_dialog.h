#pragma once

#include "views/common/widgets/notices.h"

#include <QDialog>

class QScrollArea;

namespace sandpiper {

/// A dialog with fields, a status line, and Cancel beside one main button. A failure keeps what was typed.
class FormDialog : public QDialog
{
    Q_OBJECT

protected:
    FormDialog(const QString &title, const QString &verb, QWidget *parent);

    virtual void submit() = 0;

    void addField(const QString &label, QWidget *field);
    void addWideField(QWidget *field); ///< With no label. It is shown and hidden as any widget is.
    static void setFieldVisible(QWidget *field, bool visible);
    [[nodiscard]] bool isFieldVisible(const QWidget *field) const;

    /// Puts a button at the left of the bottom row.
    void addSideButton(QPushButton *button);

    /// Makes Enter cancel.
    void preferCancel();

    /// Shows a busy message, and disables the main button meanwhile.
    void showBusy(const QString &what);
    void showOutcome(const QString &text, Tone tone);

    /// Shows the result, and leaves only a button that closes the dialog.
    void showDone(const QString &text, Tone tone);

    /// Call after showing or hiding fields.
    void fitHeight();

    void showEvent(QShowEvent *event) override;

private:
    QBoxLayout *m_form;       ///< Not a QFormLayout: in Qt 6.4 a hidden row can take the height of one that is shown.
    QScrollArea *m_scrolling; ///< Only on a screen that is too low for the form.
    QWidget *m_lastField = nullptr;
    int m_firstHeight = 0;
    QLabel *m_outcome;
    QPushButton *m_submit;
    QPushButton *m_cancel;
    QBoxLayout *m_buttons;
};

} // namespace sandpiper
