#include "views/files/file_pane.h"

#include "core/base/path.h"
#include "views/common/words.h"

namespace sandpiper {

FilePane::FilePane(FileAccess &access)
    : m_access(access)
    , m_waiting(new Banner("drafts"))
    , m_unreadable(new Banner("unreadableDrafts"))
    , m_preview(new FilePreview(access))
    , m_pages(new QStackedWidget)
    , m_recovering(access.live().workers())
{
    m_pages->addWidget(m_preview);
    setLayout(makeColumn({Grow{m_pages}, m_waiting, m_unreadable}));
    connect(m_preview, &FilePreview::editRequested, this, [this](std::uint64_t line) { edit(m_file, line); });
    recoverDrafts();
}

void FilePane::recoverDrafts()
{
    struct Recovered
    {
        std::vector<std::pair<FileDraft, EditableText>> drafts;
        std::vector<Error> problems;
    };
    const auto load = [store = DraftStore(m_access.live().fleet().folders().data, m_access.key())](const Call &) {
        DraftStore::Contents stored = store.load();
        Recovered recovered{.problems = std::move(stored.problems)};
        for (FileDraft &draft : stored.drafts) {
            const auto open = [&draft](const TextEncoding &encoding) {
                return EditableText::of(draft.original, encoding);
            };
            if (Result<EditableText> original = TextEncoding::named(draft.encoding).and_then(open))
                recovered.drafts.emplace_back(std::move(draft), std::move(*original));
            else
                recovered.problems.push_back(original.error());
        }
        return recovered;
    };
    // This runs in the lane of the saves, so that it sees what a page that has just closed was storing.
    m_recovering.start(Workers::inOrder, load, [this](Recovered recovered) {
        for (auto &[draft, original] : recovered.drafts) {
            if (!m_editors.contains(draft.file))
                addEditor(new FileEditor(m_access, draft, std::move(original)));
        }
        if (!recovered.problems.empty())
            m_unreadable->showDismissible(
                tr("An earlier draft could not be opened. %1").arg(shown(recovered.problems.front())), Tone::Warning);
        if (hasDraftOf(m_file))
            showFile(m_file);
        showWaitingDrafts();
        Q_EMIT draftsChanged();
    });
}

void FilePane::addEditor(FileEditor *editor)
{
    m_editors[editor->file()] = editor;
    m_pages->addWidget(editor);
    connect(editor, &FileEditor::unsavedChanged, this, &FilePane::showWaitingDrafts);
    connect(editor, &FileEditor::unsavedChanged, this, &FilePane::draftsChanged);
    connect(editor, &FileEditor::saved, this, &FilePane::saved);
    connect(editor, &FileEditor::finished, this, [this, editor] {
        // Qt would otherwise hand the keyboard to whatever comes next in the window.
        Q_EMIT editorClosing();
        closeEditor(editor->file());
        showFile(m_file);
        Q_EMIT draftsChanged();
    });
}

void FilePane::showFile(const std::string &file, std::uint64_t line, const std::optional<TextEncoding> &assumed)
{
    if (file != m_file && !hasDraftOf(m_file))
        closeEditor(m_file);
    m_file = file;
    if (const auto editor = m_editors.find(file); editor != m_editors.end()) {
        m_pages->setCurrentWidget(editor->second);
        editor->second->reload();
    } else {
        m_pages->setCurrentWidget(m_preview);
        if (file.empty())
            m_preview->clear();
        else
            m_preview->showFile(file, line, assumed);
    }
    showWaitingDrafts();
}

void FilePane::edit(const std::string &file, std::uint64_t line)
{
    if (!m_editors.contains(file))
        addEditor(
            new FileEditor(m_access, file, line, file == m_preview->file() ? m_preview->encoding() : TextEncoding()));
    showFile(file);
    m_editors.at(file)->setFocus();
}

void FilePane::closeEditor(const std::string &file)
{
    if (const auto editor = m_editors.extract(file)) {
        m_pages->removeWidget(editor.mapped());
        editor.mapped()->deleteLater();
    }
}

void FilePane::followRename(const std::string &from, const std::string &to)
{
    const auto renamed = [&](const std::string &file) {
        return path::isWithin(file, from) ? path::resolve(to, path::relative(file, from)) : file;
    };
    const std::map<std::string, FileEditor *> former = std::exchange(m_editors, {});
    for (const auto &[file, editor] : former) {
        // A draft of a deleted file may have the new name already.
        if (!former.contains(renamed(file)))
            editor->followRename(renamed(file));
        m_editors[editor->file()] = editor;
    }
    showFile(m_file.empty() ? m_file : renamed(m_file));
}

void FilePane::find()
{
    if (const auto editor = m_editors.find(m_file); editor != m_editors.end())
        editor->second->find();
    else
        m_preview->find();
}

bool FilePane::hasDraftOf(const std::string &file) const
{
    return m_editors.contains(file) && m_editors.at(file)->hasUnsavedEdits();
}

std::vector<std::string> FilePane::drafts() const
{
    std::vector<std::string> files;
    for (const auto &[file, editor] : m_editors) {
        if (editor->hasUnsavedEdits())
            files.push_back(file);
    }
    return files;
}

void FilePane::showWaitingDrafts()
{
    std::vector<std::string> waiting = drafts();
    std::erase(waiting, m_file);
    if (waiting.empty()) {
        m_waiting->showMessage({});
        return;
    }
    const QString others = waiting.size() > 1 ? tr(" and %1 more").arg(waiting.size() - 1) : QString();
    m_waiting->showMessage(tr("Your edits to %1%2 are not saved.").arg(shown(path::name(waiting.front())), others),
                           Tone::Warning,
                           {tr("Go there"), [this, file = waiting.front()] { Q_EMIT draftWanted(file); }});
}

} // namespace sandpiper
