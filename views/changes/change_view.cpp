#include "views/changes/change_view.h"

#include <ranges>

namespace sandpiper {
namespace {

constexpr qsizetype maxPathsListed = 5000;

QString kindOfItem(const TreeItem &item)
{
    const std::array kinds = {ChangeView::tr("a file"), ChangeView::tr("a folder"), ChangeView::tr("a link"),
                              ChangeView::tr("a special file")};
    return kinds.at(static_cast<size_t>(item.type));
}

QStringList factsOf(const Change &change)
{
    QStringList facts;
    if (change.status() == ChangeStatus::Renamed)
        facts << ChangeView::tr("Renamed from %1.").arg(shown(change.before->file));
    if (change.before && change.after && change.before->type != change.after->type)
        facts << ChangeView::tr("It was %1, and is now %2.").arg(kindOfItem(*change.before), kindOfItem(*change.after));
    else if (change.item().type == FileType::Link)
        facts << ChangeView::tr("This is a link; the text shows its target.");
    else if (change.item().role == TreeItem::Listing)
        facts << ChangeView::tr("No copy of this folder is kept; the text is a list of its files.");
    if (change.modeChanged)
        facts << ChangeView::tr("Its mode changed from %1 to %2.")
                     .arg(modeText(change.before->permissions), modeText(change.after->permissions));
    if (change.isUncertain)
        facts << ChangeView::tr("The earlier state does not cover this path, so it may have been there before.");
    return facts;
}

QString sizesOf(const Change &change)
{
    QStringList sizes;
    for (const TreeItem *item : {change.before, change.after}) {
        if (item && item->type == FileType::File)
            sizes << exactSize(item->size);
    }
    return sizes.join(" → ");
}

QStringList linesOutside(const std::vector<ImageChange> &changes)
{
    constexpr std::array letters = {"M  ", "A  ", "D  "};
    QStringList lines;
    for (const ImageChange &change : changes)
        lines << letters.at(change.kind) + shown(change.file);
    return lines;
}

} // namespace

struct ChangeView::Loaded
{
    std::optional<LaidOutDiff> diff;
    std::array<std::optional<Result<Picture>>, 2> pictures; ///< Before and after, for a side that is one.
};

ChangeView::ChangeView(Workers &workers)
    : m_risks(new Banner("changeRisks"))
    , m_facts(new Banner("changeFacts"))
    , m_diff(new DiffView)
    , m_pictures(new QWidget)
    , m_captions{makeParagraph({}, "muted"), makeParagraph({}, "muted")}
    , m_keysByServiceSession{new PictureView("pictureBefore", tr("The picture before")),
                             new PictureView("pictureAfter", tr("The picture after"))}
    , m_list(makeTextPane("pathList", tr("Paths")))
    , m_forms(new QStackedWidget)
    , m_pane(new StatePane("changePane", m_forms))
    , m_loading(workers)
{
    QBoxLayout *pair = makeRow({}, {0, 12, 0, 0});
    for (size_t side = 0; side < m_keysByServiceSession.size(); ++side) {
        m_captions.at(side)->setAlignment(Qt::AlignCenter);
        pair->addLayout(makeColumn({m_captions.at(side), Grow{m_keysByServiceSession.at(side)}}), 1);
    }
    m_pictures->setLayout(pair);
    for (QWidget *form : std::initializer_list<QWidget *>{m_diff, m_pictures, m_list})
        m_forms->addWidget(form);
    setLayout(makeColumn({m_risks, m_facts, Grow{m_pane}}));
}

void ChangeView::showRow(const std::shared_ptr<const ReviewState::Findings> &findings, const ChangeRow *row)
{
    if (row && row->change) {
        showChange(findings, *row->change);
        return;
    }
    m_shown = nullptr;
    m_loading.cancel();
    m_risks->showMessage({});
    m_facts->showMessage({});
    if (!row) {
        const bool isEmpty = findings->comparison && findings->comparison->changes.empty();
        m_pane->showMessage({}, isEmpty ? tr("There is nothing to review.") : tr("Select a change to see it here."));
    } else if (row->kind == ChangeRow::NotCompared) {
        QStringList caveats;
        for (const std::string &caveat : findings->comparison->caveats)
            caveats << shown(caveat);
        showList(caveats + linesOf(findings->comparison->notCompared));
    } else if (findings->outside) {
        m_facts->showMessage(
            tr("These differ from the container's image, whichever checkpoint is chosen. Volumes and other "
               "mounts are not compared."));
        showList(linesOutside(findings->outside->value()));
    } else {
        m_pane->showError(findings->outside.error());
    }
}

void ChangeView::showChange(const std::shared_ptr<const ReviewState::Findings> &findings, const Change &change)
{
    if (std::exchange(m_shown, &change) == &change)
        return;
    m_findings = findings;
    QStringList risks;
    for (const Risk risk : change.risks)
        risks << shown(explanationOf(risk));
    m_risks->showMessage(risks.join(' '), Tone::Warning);
    m_facts->showMessage(factsOf(change).join(' '));

    const auto load = [findings, &change](const Call &) -> Result<Loaded> {
        auto before = SP_TRY(findings->comparison->before.contentsOf(change.before));
        auto after = SP_TRY(findings->comparison->after.contentsOf(change.after));
        const std::array sides = {std::move(before), std::move(after)};
        Loaded loaded{SP_TRY(LaidOutDiff::between(sides[0], sides[1]))};
        for (size_t side = 0; side < sides.size(); ++side) {
            if (!loaded.diff && Picture::recognises(sides.at(side)))
                loaded.pictures.at(side) = Picture::decode(sides.at(side));
        }
        return loaded;
    };
    m_pane->showLoading(tr("Comparing…"));
    m_loading.start({}, load, [this, &change](Result<Loaded> loaded) { showLoaded(std::move(loaded), change); });
}

void ChangeView::showLoaded(Result<Loaded> loaded, const Change &change)
{
    if (!loaded) {
        m_pane->showMessage(shown(loaded.error().message), sizesOf(change));
    } else if (loaded->diff && loaded->diff->unified.lines.isEmpty()) {
        if (!change.before || !change.after || change.item().type != FileType::File)
            m_pane->showMessage(tr("It is %1 with no contents").arg(kindOfItem(change.item())));
        else if (haveSameContents(*change.before, *change.after))
            m_pane->showMessage(tr("Its contents are the same"));
        else
            m_pane->showMessage(tr("Its text is the same, in another encoding"), sizesOf(change));
    } else if (loaded->diff) {
        if (loaded->diff->isTruncated)
            m_facts->showMessage(tr("%1 These are the first %2 lines of the diff; save a patch to see them all.")
                                     .arg(m_facts->text(), QString::number(LaidOutDiff::maxLines))
                                     .trimmed());
        m_diff->showDiff(std::move(*loaded->diff));
        showForm(m_diff);
    } else if (loaded->pictures[0] || loaded->pictures[1]) {
        for (size_t side = 0; side < m_keysByServiceSession.size(); ++side) {
            const std::optional<Result<Picture>> &picture = loaded->pictures.at(side);
            const QString words = !picture   ? tr("no picture")
                                  : *picture ? (*picture)->sizeText()
                                             : shown(picture->error());
            m_captions.at(side)->setText((side == 0 ? tr("Before: %1") : tr("After: %1")).arg(words));
            m_keysByServiceSession.at(side)->setImage(picture && *picture ? (*picture)->image : QImage());
        }
        showForm(m_pictures);
    } else {
        m_pane->showMessage(tr("This file is not text"), sizesOf(change));
    }
}

void ChangeView::showList(const QStringList &lines)
{
    m_list->setPlainText(firstFew(lines, maxPathsListed));
    showForm(m_list);
}

void ChangeView::showForm(QWidget *form)
{
    m_forms->setCurrentWidget(form);
    m_forms->setFocusProxy(form);
    m_pane->showContents();
}

} // namespace sandpiper
