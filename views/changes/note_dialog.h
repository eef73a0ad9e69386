#pragma once

#include "core/review/review_store.h"
#include "views/common/widgets/form_dialog.h"

class QLineEdit;

namespace sandpiper {

/// Asks for the words of a note on one line.
class NoteDialog : public FormDialog
{
    Q_OBJECT

public:
    NoteDialog(LineNote note, QWidget *parent);

Q_SIGNALS:
    /// A note with no text is to be deleted.
    void written(const sandpiper::LineNote &note);

private:
    void submit() override;

    LineNote m_note;
    QLineEdit *m_text;
};

} // namespace sandpiper
