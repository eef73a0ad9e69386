#include "views/permissions/permissions_page.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/permissions/ruleset_file.h"
#include "views/common/widgets/name_dialog.h"
#include "views/permissions/dry_run_dialog.h"

#include <QComboBox>

#include <algorithm>

namespace sandpiper {

PermissionsPage::PermissionsPage(LiveFleet &live)
    : m_live(live)
    , m_permissions(live.fleet())
    , m_choice(makeChoice("ruleset", tr("Which rules")))
    , m_use(new ElidedLabel("muted"))
    , m_copy(makeButton("copyRuleset", tr("Copy…")))
    , m_remove(makeButton("removeRuleset", tr("Delete…")))
    , m_import(makeButton("importRuleset", tr("Import…")))
    , m_export(makeButton("exportRuleset", tr("Export…")))
    , m_report(new Banner("rulesReport"))
    , m_editor(new RulesEditor(live.workers()))
    , m_pane(new StatePane("rulesPane", m_editor))
    , m_status(makeParagraph())
    , m_undo(makeButton("undo", tr("Undo")))
    , m_redo(makeButton("redo", tr("Redo")))
    , m_dryRun(makeButton("dryRun", tr("Dry run…")))
    , m_discard(makeButton("discardRules", tr("Discard")))
    , m_save(makeButton("saveRules", tr("Save"), "primary"))
    , m_listing(live.workers())
    , m_reading(live.workers())
    , m_saving(live.workers())
    , m_filing(live.workers())
{
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_choice->setMaximumWidth(260);
    m_status->setObjectName("rulesStanding");
    setLayout(makeColumn({makeToolbar({m_choice, Grow{m_use}, m_copy, m_remove, m_import, m_export}), makeRule(),
                          m_report, Grow{m_pane}, makeRule(),
                          makeToolbar({Grow{m_status}, m_undo, m_redo, m_dryRun, m_discard, m_save})}));
    connectButtons();
    connect(m_choice, &QComboBox::activated, this, [this](int chosen) { choose(RulesPlace(m_places.at(chosen))); });
    connect(m_editor, &RulesEditor::proposed, this,
            [this](const Ruleset &next) { edit([&next](RulesetDraft &edited) { edited.change(next); }); });
    m_clock.callOnTimeout(this, &PermissionsPage::read);
    m_clock.start(2s);
    refresh();
}

void PermissionsPage::connectButtons()
{
    connect(m_copy, &QPushButton::clicked, this, &PermissionsPage::askToCopy);
    connect(m_remove, &QPushButton::clicked, this, &PermissionsPage::askToRemove);
    connect(m_import, &QPushButton::clicked, this, &PermissionsPage::askWhatToImport);
    connect(m_export, &QPushButton::clicked, this, &PermissionsPage::askWhereToExport);
    connect(m_undo, &QPushButton::clicked, this, [this] { edit([](RulesetDraft &edited) { edited.go(-1); }); });
    connect(m_redo, &QPushButton::clicked, this, [this] { edit([](RulesetDraft &edited) { edited.go(1); }); });
    connect(m_save, &QPushButton::clicked, this, [this] { save(false); });
    connect(m_discard, &QPushButton::clicked, this, [this] {
        edit([](RulesetDraft &edited) { edited.change(edited.stored()); });
        read();
    });
    connect(m_dryRun, &QPushButton::clicked, this, [this] {
        (new DryRunDialog(m_live, m_place.isHost ? m_place.name : "", draft()->stored(), draft()->present(), this))
            ->open();
    });
    for (const auto &[keys, button] :
         {std::pair(QKeySequence::Undo, m_undo), {QKeySequence::Redo, m_redo}, {QKeySequence::Save, m_save}})
        addShortcut(this, keys, [pressed = button] { pressed->click(); });
}

bool PermissionsPage::hasDrafts() const
{
    return std::ranges::any_of(m_drafts, [](const auto &kept) { return kept.second.isEdited(); });
}

RulesetDraft *PermissionsPage::draft()
{
    const auto found = m_drafts.find(m_place);
    return found == m_drafts.end() ? nullptr : &found->second;
}

void PermissionsPage::showEvent(QShowEvent *)
{
    read();
}

void PermissionsPage::choose(const RulesPlace &place)
{
    m_place = place;
    m_reading.cancel();
    m_filing.cancel();
    m_readProblem.reset();
    m_report->showMessage({});
    refresh();
    read();
}

/// The rules are reread regularly, because an answer of "always" adds rules.
void PermissionsPage::read()
{
    if (!isVisible() || window()->isMinimized() || m_reading.isRunning() || m_saving.isRunning())
        return;
    m_listing.start(
        {}, [store = m_permissions.rulesets()](const Call &) { return store.list(); },
        [this](std::vector<RulesetStore::Entry> entries) {
            m_entries = std::move(entries);
            refresh();
        });
    m_reading.start(
        m_place.isHost ? m_place.name : "",
        [permissions = m_permissions, place = m_place](const Call &call) { return permissions.read(place, call); },
        [this](const Result<Ruleset> &stored) {
            m_readProblem = stored ? std::nullopt : std::optional(stored.error());
            if (stored && (!draft() || (!draft()->isEdited() && draft()->stored() != *stored)))
                m_drafts.insert_or_assign(m_place, RulesetDraft(*stored));
            refresh();
        });
}

void PermissionsPage::listPlaces()
{
    std::vector<RulesPlace> places;
    places.reserve(m_entries.size());
    for (const RulesetStore::Entry &entry : m_entries)
        places.push_back({entry.name});
    for (const FleetMember &member : m_live.fleet().members()) {
        if (member.handle->hasPolicy())
            places.push_back({member.handle->name(), true});
    }
    // A draft outlasts its file or its host.
    for (const auto &[place, kept] : m_drafts) {
        if (kept.isEdited() && std::ranges::count(places, place) == 0)
            places.push_back(place);
    }
    if (std::ranges::count(places, m_place) == 0)
        places.push_back(m_place);
    if (std::exchange(m_places, places) != places) {
        m_choice->clear();
        m_choice->addItems(QStringList(std::ssize(places), QString()));
    }
    for (int row = 0; row < std::ssize(places); ++row) {
        const RulesPlace &place = places[row];
        const QString title = place.isHost ? tr("Service %1").arg(shown(place.name)) : shown(place.name);
        m_choice->setItemText(
            row, m_drafts.contains(place) && m_drafts.at(place).isEdited() ? tr("%1 (not saved)").arg(title) : title);
        if (place == m_place && m_choice->currentIndex() != row)
            m_choice->setCurrentIndex(row);
    }
}

void PermissionsPage::refresh()
{
    listPlaces();
    const auto found = std::ranges::find(m_entries, m_place.name, &RulesetStore::Entry::name);
    const RulesetStore::Entry entry = m_place.isHost || found == m_entries.end() ? RulesetStore::Entry() : *found;
    const Result<void> writable = m_permissions.checkWritable(m_place);
    const bool isEdited = draft() && draft()->isEdited();
    const bool isShown = draft() && (!m_readProblem || isEdited);
    const bool isEditable = isShown && writable && !m_saving.isRunning();

    const QString use = m_place.isHost ? tr("For every agent of this service")
                                       : tr("For agents under --preset %1").arg(shown(m_place.name));
    m_use->setLine(entry.isPreset && entry.hasFile ? tr("%1. Edited.").arg(use) : use);
    m_remove->setText(entry.isPreset ? tr("Reset…") : tr("Delete…"));
    m_remove->setVisible(!m_place.isHost);
    setUsable(m_remove, entry.hasFile && writable);
    setUsable(m_copy, isShown && !m_live.fleet().isReadOnly());
    setUsable(m_import, isEditable);
    setUsable(m_export, isShown);
    setUsable(m_dryRun, isShown);
    setUsable(m_undo, isEditable && draft()->canGo(-1));
    setUsable(m_redo, isEditable && draft()->canGo(1));
    setUsable(m_discard, isEdited && !m_saving.isRunning());
    setUsable(m_save, isEditable && isEdited);
    setTone(m_status, isEdited ? Tone::Warning : Tone::Muted);
    m_status->setText(!writable  ? shown(writable.error())
                      : isEdited ? tr("Not saved yet")
                      : isShown  ? tr("Applies from each agent's next call")
                                 : QString());

    // The rules of the last choice stay in view for a moment while the next are read, and must take no edit.
    m_editor->setEnabled(isShown);
    if (isShown) {
        m_editor->showRuleset(draft()->present(), isEditable);
        m_pane->showContents();
    } else if (m_readProblem && m_readProblem->kind == ErrorKind::Unsupported) {
        m_pane->showMessage(shown(m_readProblem->message), shown(m_readProblem->remedy));
    } else if (m_readProblem) {
        m_pane->showError(*m_readProblem, {tr("Try again"), [this] { choose(m_place); }});
    } else {
        m_pane->showLoading(tr("Reading the rules…"));
    }
}

void PermissionsPage::edit(const std::function<void(RulesetDraft &)> &step)
{
    if (draft())
        step(*draft());
    m_report->showMessage({});
    refresh();
}

void PermissionsPage::showOutcome(const Result<void> &outcome, const QString &success)
{
    m_report->showDismissible(outcome ? success : shown(outcome.error()), outcome ? Tone::Plain : Tone::Bad);
    refresh();
}

void PermissionsPage::save(bool overwrites)
{
    const auto send = [permissions = m_permissions, place = m_place, edited = *draft(),
                       overwrites](const Call &call) -> Result<void> {
        return permissions.save(place, edited.present(),
                                overwrites ? SP_TRY(permissions.read(place, call)) : edited.stored(), call);
    };
    m_reading.cancel();
    m_saving.start(m_place.isHost ? m_place.name : "", send,
                   [this, place = m_place, sent = draft()->present()](const Result<void> &saved) {
                       if (saved)
                           m_drafts.at(place).noteStored(sent);
                       showOutcome(saved, {});
                       if (failedWith(saved, ErrorKind::Conflict) && place == m_place)
                           m_report->showMessage(
                               tr("These rules changed while you were editing, perhaps because someone answered "
                                  "“always”, so nothing was saved. Choose Discard to see the current rules."),
                               Tone::Warning, {tr("Overwrite with mine"), [this] { save(true); }});
                       read();
                   });
    refresh();
}

void PermissionsPage::askToCopy()
{
    const auto saveCopy = [permissions = m_permissions, rules = draft()->present()](const std::string &file,
                                                                                    const Call &call) {
        return permissions.save({path::name(file)}, rules, std::nullopt, call);
    };
    auto *dialog = new NameDialog(
        m_live.workers(), {tr("Copy the rules"), tr("Copy"), m_permissions.rulesets().folder(), {}, saveCopy}, this);
    connect(dialog, &NameDialog::named, this, [this](const std::string &file) {
        edit([](RulesetDraft &edited) { edited.change(edited.stored()); });
        choose({lowercase(trimmed(path::name(file)))});
    });
    dialog->open();
}

void PermissionsPage::askToRemove()
{
    const bool isPreset = std::ranges::count(m_entries, RulesetStore::Entry{m_place.name, true, true}) > 0;
    const auto remove = [this, place = m_place, isPreset] {
        m_saving.start(
            {}, [permissions = m_permissions, place](const Call &) { return permissions.remove(place.name); },
            [this, place, isPreset](const Result<void> &removed) {
                if (!removed)
                    return showOutcome(removed, {});
                m_drafts.erase(place);
                choose(isPreset ? place : RulesPlace{RulesetStore::usualName});
            });
    };
    if (isPreset)
        askToConfirm(this, tr("Reset %1 to its defaults?").arg(shown(m_place.name)),
                     tr("Your changes to this ruleset are lost, including the calls that you chose to always allow."),
                     tr("Reset"), remove);
    else
        askToConfirm(this, tr("Delete the ruleset %1?").arg(shown(m_place.name)),
                     tr("Every further call from an agent that uses this ruleset will be denied."), tr("Delete"),
                     remove);
}

void PermissionsPage::askWhatToImport()
{
    QFileDialog *dialog = makeFileDialog(this, tr("Import a ruleset"), QFileDialog::ExistingFile);
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString &chosen) {
        m_filing.start(
            {}, [file = QFile::encodeName(chosen).toStdString()](const Call &) { return readRuleset(file); },
            [this](const Result<Ruleset> &imported) {
                const auto take = [this](const Ruleset &rules) {
                    edit([&rules](RulesetDraft &edited) { edited.change(rules); });
                };
                showOutcome(imported.map(take), tr("Imported into the draft. Nothing has been saved."));
            });
    });
    dialog->open();
}

void PermissionsPage::askWhereToExport()
{
    askWhereToSave(this, tr("Export the ruleset"), shown(m_place.name) + "-rules.json",
                   [this, text = rulesetAsJson(draft()->present())](const std::string &file) {
                       m_filing.start(
                           {}, [file, text](const Call &) { return savePrivateFile(file, text); },
                           [this, file](const Result<void> &written) {
                               showOutcome(written, tr("Saved the rules shown here to %1.").arg(shown(file)));
                           });
                   });
}

} // namespace sandpiper
