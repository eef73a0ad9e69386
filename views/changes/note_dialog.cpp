#include "views/changes/note_dialog.h"

#include "views/common/words.h"

#include <QLineEdit>

namespace sandpiper {

NoteDialog::NoteDialog(LineNote note, QWidget *parent)
    : FormDialog(tr("Note for the agent"), tr("Save"), parent)
    , m_note(std::move(note))
    , m_text(makeField("note", tr("The note"), tr("What should be different?")))
{
    setObjectName("noteDialog");
    auto *place = new ElidedLabel("muted");
    place->setLine(
        QString("%1:%2  %3").arg(shown(m_note.file), QString::number(m_note.line), shown(m_note.quote).trimmed()));
    m_text->setMaxLength(LineNote::maxLength);
    m_text->setText(QString::fromStdString(m_note.text));
    addWideField(place);
    addWideField(m_text);
    if (!m_note.text.empty()) {
        QPushButton *remove = makeButton("deleteNote", tr("Delete"));
        addSideButton(remove);
        connect(remove, &QPushButton::clicked, this, [this] {
            m_text->clear();
            submit();
        });
    }
    m_text->setFocus();
}

void NoteDialog::submit()
{
    m_note.text = m_text->text().trimmed().toStdString();
    Q_EMIT written(m_note);
    accept();
}

} // namespace sandpiper
