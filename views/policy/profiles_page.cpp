#include "views/policy/profiles_page.h"

#include "core/base/path.h"
#include "views/common/widgets/name_dialog.h"

#include <QHeaderView>
#include <QSplitter>
#include <QTableView>

#include <algorithm>

namespace sandpiper {

ProfilesPage::ProfilesPage(LiveFleet &live)
    : m_live(live)
    , m_list(makeTable("profiles", tr("Profiles")))
    , m_copy(makeButton("copyProfile", tr("Copy…")))
    , m_remove(makeButton("removeProfile", tr("Delete…")))
    , m_form(new ProfileForm)
    , m_pane(new StatePane("profilePane", m_form))
    , m_status(makeParagraph())
    , m_discard(makeButton("discardProfile", tr("Discard")))
    , m_save(makeButton("saveProfile", tr("Save"), "primary"))
    , m_loading(live.workers())
    , m_saving(live.workers())
{
    using Entry = ProfileStore::Entry;
    const auto noteCell = [this](const Entry &entry) {
        if (!entry.profile || m_drafts.contains(entry.name))
            return Cell{entry.profile ? tr("not saved") : tr("unreadable"), {}, Tone::Warning};
        return Cell{!entry.isBuiltIn ? QString() : entry.hasFile ? tr("edited") : tr("built in"), {}, Tone::Muted};
    };
    m_model = new ListModel<Entry>(
        {{{}, [](const Entry &entry) { return Cell{shown(entry.name)}; }}, {{}, noteCell, Qt::AlignRight}},
        &Entry::name, this);
    m_list->setModel(m_model);
    m_list->setSelectionMode(QTableView::SingleSelection);
    m_list->horizontalHeader()->hide();
    m_list->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_list->horizontalHeader()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    m_status->setObjectName("profileStanding");
    auto *left = new QWidget;
    left->setLayout(makeColumn({Grow{m_list}, makeRule(), makeToolbar({m_copy, m_remove, Stretch()})}));
    auto *right = new QWidget;
    right->setLayout(makeColumn({Grow{m_pane}, makeRule(), makeToolbar({Grow{m_status}, m_discard, m_save})}));
    setLayout(makeColumn({makeHalves(left, right, 28)}));

    connect(m_list->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &ProfilesPage::showChosen);
    connect(m_form, &ProfileForm::edited, this, &ProfilesPage::noteEdit);
    connect(m_copy, &QPushButton::clicked, this, &ProfilesPage::askToCopy);
    connect(m_remove, &QPushButton::clicked, this, &ProfilesPage::askToRemove);
    connect(m_save, &QPushButton::clicked, this, &ProfilesPage::save);
    connect(m_discard, &QPushButton::clicked, this, [this] {
        m_drafts.erase(chosen()->name);
        showChosen();
        load(chosen()->name);
    });
    addShortcut(this, QKeySequence::Save, [this] { m_save->click(); });
    showChosen();
}

void ProfilesPage::showEvent(QShowEvent *)
{
    load(chosen() ? chosen()->name : "");
}

const ProfileStore::Entry *ProfilesPage::chosen() const
{
    const QModelIndex current = m_list->currentIndex();
    return current.isValid() ? &m_model->rows().at(current.row()) : nullptr;
}

void ProfilesPage::load(const std::string &landOn)
{
    m_loading.start(
        {}, [store = m_live.fleet().profiles()](const Call &) { return store.list(); },
        [this, landOn](std::vector<ProfileStore::Entry> entries) {
            // A draft outlasts its file.
            for (const auto &[name, draft] : m_drafts) {
                if (std::ranges::count(entries, name, &ProfileStore::Entry::name) == 0)
                    entries.push_back({name, draft.seen});
            }
            const auto landing = std::ranges::find(entries, landOn, &ProfileStore::Entry::name);
            const int row = landing == entries.end() ? 0 : static_cast<int>(landing - entries.begin());
            m_model->replace(std::move(entries));
            m_list->setCurrentIndex(m_model->index(row, 0));
        });
}

void ProfilesPage::showChosen()
{
    const ProfileStore::Entry *entry = chosen();
    if (!entry) {
        m_pane->showLoading(tr("Reading…"));
    } else if (!entry->profile) {
        m_pane->showError(entry->profile.error(), {tr("Reload"), [this, name = entry->name] { load(name); }});
    } else {
        const auto draft = m_drafts.find(entry->name);
        m_form->setTexts(draft == m_drafts.end() ? ProfileForm::textsOf(*entry->profile) : draft->second.texts);
        m_pane->showContents();
    }
    showStatus();
}

void ProfilesPage::noteEdit()
{
    const ProfileStore::Entry *entry = chosen();
    if (!entry || !entry->profile)
        return;
    Draft &draft = m_drafts.try_emplace(entry->name, Draft{*entry->profile}).first->second;
    draft.texts = m_form->texts();
    if (draft.texts == ProfileForm::textsOf(draft.seen))
        m_drafts.erase(entry->name);
    showStatus();
}

void ProfilesPage::showStatus()
{
    const ProfileStore::Entry *entry = chosen();
    const bool isReadable = entry && entry->profile;
    const bool isEdited = isReadable && m_drafts.contains(entry->name);
    const Result<void> writable = m_live.fleet().checkWritable();
    const Result<Profile> typed = isReadable ? m_form->profile(entry->name) : Profile();
    m_status->setText(!writable ? shown(writable.error())
                      : !typed  ? shown(typed.error())
                                : tr("Changes apply only to new sandboxes."));
    setTone(m_status, typed ? Tone::Muted : Tone::Bad);
    setUsable(m_save, isEdited && typed && writable);
    setUsable(m_discard, isEdited);
    setUsable(m_copy, isReadable && typed && writable);
    setUsable(m_remove, entry && entry->hasFile && writable);
    m_remove->setText(entry && entry->isBuiltIn ? tr("Reset…") : tr("Delete…"));
    m_list->viewport()->update();
}

void ProfilesPage::save()
{
    const std::string name = chosen()->name;
    setUsable(m_save, false);
    m_saving.start(
        {},
        [store = m_live.fleet().profiles(), typed = m_form->profile(name), seen = m_drafts.at(name).seen](
            const Call &call) -> Result<void> { return store.save(SP_TRY(typed), seen, call); },
        [this, name](const Result<void> &saved) {
            if (saved) {
                m_drafts.erase(name);
                load(name);
                return;
            }
            showStatus();
            m_status->setText(
                tr("%1 Your changes are still here, and you can use Copy to save them under another name.")
                    .arg(shown(saved.error())));
            setTone(m_status, Tone::Bad);
        });
}

void ProfilesPage::askToCopy()
{
    const ProfileStore store = m_live.fleet().profiles();
    const auto saveCopy = [store, typed = m_form->profile(chosen()->name)](const std::string &file,
                                                                           const Call &call) -> Result<void> {
        Profile copy = SP_TRY(typed);
        copy.name = path::name(file);
        return store.save(copy, std::nullopt, call);
    };
    const std::string folder = path::parent(store.fileOf(chosen()->name));
    auto *dialog = new NameDialog(m_live.workers(), {tr("Copy the profile"), tr("Copy"), folder, {}, saveCopy}, this);
    connect(dialog, &NameDialog::named, this, [this, from = chosen()->name](const std::string &file) {
        m_drafts.erase(from);
        load(path::name(file));
    });
    dialog->open();
}

void ProfilesPage::askToRemove()
{
    const ProfileStore::Entry entry = *chosen();
    const auto remove = [this, name = entry.name] {
        m_saving.start(
            {}, [store = m_live.fleet().profiles(), name](const Call &) { return store.remove(name); },
            [this, name](const Result<void> &removed) {
                if (!removed) {
                    m_status->setText(shown(removed.error()));
                    setTone(m_status, Tone::Bad);
                    return;
                }
                m_drafts.erase(name);
                load(name);
            });
    };
    askToConfirm(
        this, (entry.isBuiltIn ? tr("Reset %1 to its defaults?") : tr("Delete the profile %1?")).arg(shown(entry.name)),
        tr("Its file is deleted. Existing sandboxes are not affected."), entry.isBuiltIn ? tr("Reset") : tr("Delete"),
        remove);
}

} // namespace sandpiper
