#include "views/changes/file_review.h"

#include "core/base/text.h"
#include "core/store/file_changes.h"
#include "views/changes/note_dialog.h"

#include <QCheckBox>

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

QStringList linesOutside(const std::vector<ImageChange> &changes)
{
    constexpr std::array letters = {"M  ", "A  ", "D  "};
    QStringList lines;
    for (const ImageChange &change : changes)
        lines << letters.at(change.kind) + shown(change.file);
    return lines;
}

std::string quoteOf(const DiffDocument::Line &line)
{
    constexpr qsizetype maxLength = 200;
    return line.text.left(maxLength).toStdString();
}

} // namespace

FileReview::FileReview(ReviewState &review, MarksKeeper &marks)
    : m_review(review)
    , m_marks(marks)
    , m_name(new ElidedLabel("heading"))
    , m_causes(new ElidedLabel("muted"))
    , m_taken(makeCheckBox("takeFile", tr("Take")))
    , m_viewed(makeCheckBox("viewed", tr("Viewed")))
    , m_outdated(new Banner("outdatedChoice"))
    , m_view(new ChangeView(review.access().live().workers()))
    , m_findingCauses(review.access().live().workers())
{
    m_causes->setObjectName("causes");
    m_causes->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_taken->setToolTip(plainToolTip(tr("Whether this file goes on the branch (T)")));
    m_viewed->setToolTip(plainToolTip(tr("The mark clears if the file changes again (V)")));
    setLayout(makeColumn(
        {makePaneHeading({m_name, Grow{m_causes}, m_taken, m_viewed}), makeRule(), m_outdated, Grow{m_view}}));
    setFocusProxy(&m_view->diff());

    connect(m_taken, &QCheckBox::clicked, this, &FileReview::toggleTaken);
    connect(m_viewed, &QCheckBox::clicked, this, &FileReview::toggleViewed);
    connect(&marks, &MarksKeeper::changed, this, &FileReview::showMarks);
    connect(m_view, &ChangeView::diffShown, this, &FileReview::showMarks);
    connect(&m_view->diff(), &DiffView::hunkToggled, this, &FileReview::toggleHunk);
    connect(&m_view->diff(), &DiffView::noteRequested, this, &FileReview::askForNote);
    connect(&m_view->diff(), &DiffView::revertRequested, this,
            [this](const std::string &id) { Q_EMIT revertRequested(*m_item->change, id); });
}

void FileReview::showChosen(const ChangeItem *item, const ChangeGroup *group)
{
    m_findings = m_review.findings();
    m_item = item;
    m_name->setLine(item ? item->path : group ? group->title.section(':', 0, 0) : QString());
    if (item)
        m_view->showChange(m_review.comparison(), *item->change);
    else
        showGroup(group);
    showCauses();
    showMarks();
}

void FileReview::showGroup(const ChangeGroup *group)
{
    const std::shared_ptr<const Comparison> comparison = m_review.comparison();
    QStringList lines;
    if (!group || !comparison) {
        const bool isEmpty = comparison && comparison->changes.empty();
        m_view->showMessage(isEmpty ? tr("No changes") : QString(),
                            isEmpty ? tr("Nothing differs between %1 and %2.")
                                          .arg(describe(comparison->before), shown(comparison->after.title))
                                    : tr("Select a change to see it here."));
    } else if (group->kind == ChangeGroup::NotCompared) {
        for (const std::string &caveat : comparison->caveats)
            lines << shown(caveat);
        m_view->showList(lines + linesOf(comparison->notCompared));
    } else if (group->kind == ChangeGroup::Outside && !m_findings->outside) {
        m_view->showMessage(tr("The host did not say what has changed"), shown(m_findings->outside.error()));
    } else if (group->kind == ChangeGroup::Outside) {
        m_view->showList(
            linesOutside(m_findings->outside->value()),
            tr("These differ from the container's image, whichever state is chosen. Volumes and other mounts "
               "are not compared."));
    } else {
        for (const ChangeItem &item : group->items)
            lines << markOf(item.change->status()).text + "  " + item.path;
        const bool isOptional = group->kind == ChangeGroup::Ignored || group->kind == ChangeGroup::Earlier;
        m_view->showList(lines, isOptional ? tr("These are left out of a take unless you choose them.")
                                : group->kind == ChangeGroup::Dependencies
                                    ? tr("Installed packages and caches are never taken.")
                                    : QString());
    }
}

void FileReview::showCauses()
{
    m_findingCauses.cancel();
    m_causes->setLine({});
    if (!m_item || m_findings->scope.commit || !m_findings->scope.otherSession.empty())
        return;
    const FileAccess &access = m_review.access();
    const auto find = [&journal = access.live().fleet().journal(), session = access.key(),
                       file = m_item->change->file()](const Call &) {
        return FileChanges(journal).causesOf(session, file).value_or(std::vector<FileChanges::Cause>());
    };
    m_findingCauses.start({}, find, [this](const std::vector<FileChanges::Cause> &causes) {
        const Comparison &comparison = **m_findings->comparison;
        QStringList commands;
        bool isAnyUncertain = false;
        for (const auto &[event, isUncertain] : causes | std::views::reverse) {
            if (event.end() < comparison.before.at || (comparison.after.at && event.at > comparison.after.at))
                continue;
            commands << tr("“%1” at %2").arg(shown(shortened(event.description(), 50)), shortTime(event.at));
            isAnyUncertain |= isUncertain;
        }
        const QString words = isAnyUncertain ? tr("changed during or close to %1") : tr("changed during %1");
        m_causes->setLine(commands.isEmpty() ? QString() : words.arg(firstFew(commands, 3).replace('\n', ", ")));
    });
}

bool FileReview::offersTaking() const
{
    return m_item && canBeTaken(*m_item->change) && m_findings->scope.otherSession.empty();
}

/// The one hunk of an added or a deleted file stands for the whole file.
bool FileReview::hasSingleHunks() const
{
    const Change &change = *m_item->change;
    return m_view->showsDiff() && m_view->diff().document().isOfBytes && change.status() != ChangeStatus::Added
           && change.status() != ChangeStatus::Deleted && change.isKept() && change.before->type == FileType::File
           && change.after->type == FileType::File;
}

/// A take goes by the hunks since the start, so only those can show that a choice no longer fits.
bool FileReview::isChoiceOutdated() const
{
    if (!m_view->showsDiff() || m_findings->scope != ReviewScope())
        return false;
    const std::vector<Hunk> &hunks = m_view->diff().document().hunks;
    return std::ranges::any_of(m_marks.marks().choice.hunksLeftOutOf(*m_item->change), [&hunks](const std::string &id) {
        return std::ranges::count(hunks, id, &Hunk::id) == 0;
    });
}

std::set<std::string> FileReview::hunksLeftOut() const
{
    const Choice &choice = m_marks.marks().choice;
    if (choice.takes(*m_item->change, m_item->isOptional) && !isChoiceOutdated())
        return choice.hunksLeftOutOf(*m_item->change);
    std::set<std::string> all;
    std::ranges::transform(m_view->diff().document().hunks, std::inserter(all, all.end()), &Hunk::id);
    return all;
}

void FileReview::showMarks()
{
    const Choice &choice = m_marks.marks().choice;
    setOffered(m_taken, offersTaking());
    setOffered(m_viewed, m_item != nullptr);
    m_outdated->showMessage(
        offersTaking() && isChoiceOutdated()
            ? tr("This file has changed since you left out some of it. None of it is taken until you choose again.")
            : QString(),
        Tone::Warning);
    if (!m_item)
        return;
    m_taken->setChecked(choice.takes(*m_item->change, m_item->isOptional) && !isChoiceOutdated());
    m_viewed->setChecked(m_marks.isViewed(m_item->mark));
    if (!m_view->showsDiff())
        return;

    const bool isWholeFile = !m_item->change->before || !m_item->change->after;
    const bool offersReverting = offersTaking() && m_findings->scope.endsNow() && !m_item->change->isEarlier
                                 && (hasSingleHunks() || isWholeFile)
                                 && m_review.access().whyNever(FileAccess::Need::Editing).isEmpty();
    m_view->diff().setControls({offersTaking() && (hasSingleHunks() || isWholeFile), offersReverting, true,
                                offersTaking() ? hunksLeftOut() : std::set<std::string>()});
    std::vector<DiffNote> notes;
    for (const LineNote &note : m_marks.marks().notes) {
        if (const std::optional<int> line = lineOf(note))
            notes.push_back({*line, note.isDeleted, shown(note.text)});
    }
    m_view->diff().setNotes(std::move(notes));
}

void FileReview::toggleTaken()
{
    if (!offersTaking())
        return;
    const bool isTaken = m_marks.marks().choice.takes(*m_item->change, m_item->isOptional) && !isChoiceOutdated();
    m_marks.edit([&](ReviewMarks &marks) { marks.choice.setTaken(*m_item->change, m_item->isOptional, !isTaken); });
}

void FileReview::toggleViewed()
{
    if (m_item)
        m_marks.edit([this](ReviewMarks &marks) { marks.setViewed(*m_item->change, !m_marks.isViewed(m_item->mark)); });
}

void FileReview::toggleHunk(const std::string &id)
{
    if (!hasSingleHunks()) {
        toggleTaken();
        return;
    }
    std::set<std::string> leftOut = hunksLeftOut();
    if (leftOut.erase(id) == 0)
        leftOut.insert(id);
    m_marks.edit([&](ReviewMarks &marks) {
        marks.choice.setTaken(*m_item->change, m_item->isOptional, true);
        for (const std::string &hunk : leftOut)
            marks.choice.setHunkTaken(*m_item->change, hunk, false);
    });
}

/// Lines move as the agent goes on, so a note goes with the nearest one that still has its text.
std::optional<int> FileReview::lineOf(const LineNote &note) const
{
    const DiffDocument &document = m_view->diff().document();
    const std::vector<DiffDocument::Line> &lines = note.isDeleted ? document.before : document.after;
    const auto count = static_cast<int>(note.file == m_item->change->file() ? lines.size() : 0);
    const int first = std::min(note.line, count) - 1;
    for (int distance = 0; distance < count; ++distance) {
        for (const int line : {first + distance, first - distance}) {
            if (line >= 0 && line < count && quoteOf(lines[line]) == note.quote)
                return line;
        }
    }
    return std::nullopt;
}

void FileReview::askForNote(int line, bool isDeleted)
{
    const DiffDocument &document = m_view->diff().document();
    LineNote old{m_item->change->file(), line + 1, isDeleted,
                 quoteOf((isDeleted ? document.before : document.after).at(line))};
    LineNote shownNow = old;
    for (const LineNote &note : m_marks.marks().notes) {
        if (note.isDeleted == isDeleted && lineOf(note) == line)
            old = note;
    }
    shownNow.text = old.text;
    auto *dialog = new NoteDialog(shownNow, this);
    connect(dialog, &NoteDialog::written, this, [this, old](const LineNote &note) {
        m_marks.edit([&](ReviewMarks &marks) {
            std::erase(marks.notes, old);
            if (!note.text.empty())
                marks.notes.push_back(note);
        });
    });
    dialog->open();
}

} // namespace sandpiper
