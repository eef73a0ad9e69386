#include "views/files/file_editor.h"

#include "core/base/path.h"
#include "views/common/words.h"
#include "views/files/conflict_dialog.h"

#include <QCoreApplication>
#include <QStringDecoder>

namespace sandpiper {

/// The result of an attempt to save.
struct FileEditor::Saved
{
    std::optional<EditConflict> conflict;
    std::string copyOfMine;
    std::string copyOfTheirs;
};

FileEditor::FileEditor(FileAccess &access, std::string file)
    : m_access(access)
    , m_file(std::move(file))
    , m_name(new ElidedLabel("heading"))
    , m_facts(new ElidedLabel("muted"))
    , m_save(makeButton("save", tr("Save"), "primary"))
    , m_report(new Banner("editorReport"))
    , m_code(new CodeView("editor", tr("The file's text")))
    , m_search(new CodeSearch(m_code))
    , m_pane(new StatePane("editorPane", m_code))
    , m_workers(access.live().workers())
    , m_drafts(access.live().fleet().folders().data, access.key())
    , m_reading(access.live().workers())
    , m_saving(access.live().workers())
{
    m_name->setLine(shown(path::name(m_file)));
    m_facts->setObjectName("editorFacts");
    QPushButton *finish = makeButton("finishEditing", tr("Close"));
    setLayout(makeColumn(
        {makePaneHeading({m_name, Grow{m_facts}, finish, m_save}), makeRule(), m_report, m_search, Grow{m_pane}}));
    setFocusProxy(m_pane);

    connect(m_save, &QPushButton::clicked, this, &FileEditor::save);
    connect(finish, &QPushButton::clicked, this, &FileEditor::askToFinish);
    connect(m_code, &QPlainTextEdit::modificationChanged, this, &FileEditor::showStatus);
    connect(m_code, &QPlainTextEdit::modificationChanged, this, &FileEditor::unsavedChanged);
    addShortcut(this, QKeySequence::Save, [this] { m_save->click(); });

    m_storing.setSingleShot(true);
    m_storing.callOnTimeout(this, &FileEditor::storeDraft);
    // The timer is not restarted by each key, or steady typing would never be stored.
    const auto storeSoon = [this] {
        if (!m_storing.isActive())
            m_storing.start(500ms);
    };
    connect(m_code, &QPlainTextEdit::textChanged, this, storeSoon);
    connect(m_code, &QPlainTextEdit::modificationChanged, this, storeSoon);
    connect(qApp, &QCoreApplication::aboutToQuit, this, [this] {
        if (m_storing.isActive())
            storeDraft();
    });
}

FileEditor::FileEditor(FileAccess &access, std::string file, std::uint64_t line, TextEncoding assumed)
    : FileEditor(access, std::move(file))
{
    m_assumed = std::move(assumed);
    read(line);
}

FileEditor::FileEditor(FileAccess &access, const FileDraft &draft, EditableText original)
    : FileEditor(access, draft.file)
{
    m_assumed = original.encoding();
    m_original = std::move(original);
    m_bytesThere = draft.original;
    m_hasStoredDraft = true;
    showText(draft.text);
    m_code->document()->setModified(true);
    m_report->showDismissible(tr("These are your unsaved edits from last time. Save them, or close to discard them."),
                              Tone::Warning);
    showStatus();
}

FileEditor::~FileEditor()
{
    if (m_storing.isActive())
        storeDraft();
    m_mailbox.close();
    m_code->disconnect(this);
}

void FileEditor::showText(const std::string &text)
{
    // fromStdString() would drop a second byte order mark.
    QStringDecoder decode(QStringDecoder::Utf8, QStringDecoder::Flag::ConvertInitialBom);
    m_code->showCode(decode(QByteArrayView(text)), m_file);
    m_code->allowEditing();
    m_pane->showContents();
}

/// This is not a Job, which would be cancelled with the editor just when it matters.
void FileEditor::storeDraft()
{
    m_storing.stop();
    if (!hasUnsavedEdits())
        return discardDraft();
    m_hasStoredDraft = true;
    m_workers.post(Workers::inOrder, [this, drafts = m_drafts, mailbox = m_mailbox,
                                      draft = FileDraft{m_file, m_bytesThere, m_code->exactText().toStdString(),
                                                        m_assumed.name()}] {
        if (const Result<void> stored = drafts.save(draft); !stored)
            mailbox.post([this, stored] {
                m_report->showDismissible(
                    tr("Your edits could not be backed up, so they would be lost if Sandpiper quit now. %1")
                        .arg(shown(stored.error())),
                    Tone::Warning);
            });
    });
}

void FileEditor::discardDraft()
{
    m_storing.stop();
    if (std::exchange(m_hasStoredDraft, false))
        m_workers.post(Workers::inOrder, [drafts = m_drafts, file = m_file] { ignoreFailure(drafts.discard(file)); });
}

void FileEditor::read(std::uint64_t line)
{
    const auto readEditable = [session = m_access.toRead(), file = m_file,
                               assumed = m_assumed](const Call &call) -> Result<EditableText> {
        std::string bytes;
        SP_TRY(SP_TRY(session)->read(file, EditableText::maxSize + 1, collectInto(bytes, EditableText::maxSize + 1),
                                     call));
        return EditableText::of(std::move(bytes), assumed);
    };
    if (!m_original)
        m_pane->showLoading(tr("Reading…"));
    m_reading.start(m_access.key().host, readEditable, [this, line](Result<EditableText> editable) {
        if (m_original
            && (!editable || hasUnsavedEdits()
                || editable->toBytes(m_code->exactText().toStdString()) == editable->bytes())) {
            if (editable && !hasUnsavedEdits())
                m_bytesThere = editable->bytes();
            return;
        }
        if (!editable) {
            m_pane->showError(editable.error());
            return;
        }
        m_original = std::move(*editable);
        m_bytesThere = m_original->bytes();
        showText(m_original->text());
        if (m_original->hasEscapes())
            m_report->showDismissible(tr("Escapes such as \\xe9 stand for single bytes, and are saved as those bytes."),
                                      Tone::Plain);
        m_code->goToLine(line);
        showStatus();
    });
    showStatus();
}

void FileEditor::reload()
{
    if (m_original && !hasUnsavedEdits() && !m_saving.isRunning())
        read(m_code->textCursor().blockNumber() + 1);
}

void FileEditor::followRename(std::string file)
{
    if (file == m_file)
        return;
    const std::string former = std::exchange(m_file, std::move(file));
    const bool wasStored = m_hasStoredDraft;
    storeDraft();
    if (wasStored)
        m_workers.post(Workers::inOrder, [drafts = m_drafts, former] { ignoreFailure(drafts.discard(former)); });
    m_name->setLine(shown(path::name(m_file)));
}

void FileEditor::showStatus()
{
    setUsable(m_save, hasUnsavedEdits() && !m_saving.isRunning());
    if (!m_original)
        return;
    const SessionRow *row = m_access.live().row(m_access.key());
    m_save->setText(row && row->info.traits->useResetsIdleTimer ? tr("Save (resets the idle timer)") : tr("Save"));
    const QString status = m_saving.isRunning() ? tr("Saving…") : hasUnsavedEdits() ? tr("Not saved") : tr("Saved");
    m_facts->setLine(
        QStringList{status, shown(m_original->encoding().title()), shown(m_original->lineEndName())}.join(" · "));
}

void FileEditor::save()
{
    write([file = m_file, there = m_bytesThere](Files &files, const std::string &bytes,
                                                const Call &call) -> Result<Saved> {
        return Saved{SP_TRY(saveUnlessChanged(files, file, there, bytes, call))};
    });
}

void FileEditor::write(const std::function<Result<Saved>(Files &, const std::string &, const Call &)> &how)
{
    const QString text = m_code->exactText();
    const Result<std::string> bytes = m_original->toBytes(text.toStdString());
    if (!bytes) {
        m_report->showDismissible(shown(bytes.error()), Tone::Bad);
        return;
    }
    const std::shared_ptr<SessionHandle> session = m_access.toChange(FileAccess::Need::Editing, m_report);
    if (!session)
        return;
    m_reading.cancel();
    m_saving.start(
        m_access.key().host, [session, how, bytes](const Call &call) { return how(*session, *bytes, call); },
        [this, text, bytes](Result<Saved> outcome) { takeSaved(std::move(outcome), text, *bytes); });
    showStatus();
}

void FileEditor::takeSaved(Result<Saved> outcome, const QString &text, const std::string &bytes)
{
    showStatus();
    if (!outcome) {
        m_report->showDismissible(
            tr("The file was not saved; your edits are still here. %1").arg(shown(outcome.error())), Tone::Bad);
        return;
    }
    if (outcome->conflict) {
        const std::optional<std::string> theirs = outcome->conflict->theirs;
        auto *dialog = new ConflictDialog(m_access.live().workers(), m_file, theirs, bytes, this);
        connect(dialog, &ConflictDialog::copyOfMineWanted, this, [this] {
            write([file = m_file](Files &files, const std::string &mine, const Call &call) -> Result<Saved> {
                const std::string copy = SP_TRY(saveBeside(files, file, "mine", mine, call));
                return Saved{.copyOfMine = copy};
            });
        });
        connect(dialog, &ConflictDialog::replacingWanted, this, [this, theirs] {
            write([file = m_file, theirs](Files &files, const std::string &mine, const Call &call) -> Result<Saved> {
                const std::string copy = theirs ? SP_TRY(saveBeside(files, file, "theirs", *theirs, call)) : "";
                return Saved{SP_TRY(saveUnlessChanged(files, file, theirs, mine, call)), {}, copy};
            });
        });
        dialog->open();
        return;
    }

    m_report->showMessage({});
    // What was typed while it was on its way is still to be saved.
    m_code->document()->setModified(m_code->exactText() != text);
    if (outcome->copyOfMine.empty())
        m_bytesThere = bytes;
    else
        m_report->showDismissible(tr("Your version is in %1. This is the file with the other changes.")
                                      .arg(shown(path::name(outcome->copyOfMine))),
                                  Tone::Warning);
    if (!outcome->copyOfTheirs.empty())
        m_report->showDismissible(
            tr("Saved. The other version is in %1.").arg(shown(path::name(outcome->copyOfTheirs))), Tone::Plain);
    storeDraft();
    Q_EMIT saved();
}

void FileEditor::askToFinish()
{
    if (hasUnsavedEdits())
        askToConfirm(this, tr("Discard your edits to %1?").arg(shown(path::name(m_file))),
                     tr("They have not been saved."), tr("Discard"), [this] {
                         discardDraft();
                         Q_EMIT finished();
                     });
    else
        Q_EMIT finished();
}

} // namespace sandpiper
