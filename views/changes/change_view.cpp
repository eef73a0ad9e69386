#include "views/changes/change_view.h"

#include <QPlainTextEdit>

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
    if (change.isEarlier)
        facts << ChangeView::tr(
            "It has not changed since the earlier state, but that came too late to show whether it is "
            "part of the work.");
    if (change.before && !change.before->isKept() && change.before->role == TreeItem::Itself && change.after
        && change.after->isKept())
        facts << ChangeView::tr("There is no copy of the earlier version, so this is all of the later one.");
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

} // namespace

struct ChangeView::Loaded
{
    std::shared_ptr<const DiffDocument> diff;
    std::optional<PackageChanges> packages;
    std::array<std::optional<Result<Picture>>, 2> pictures; ///< Before and after, for a side that is one.
};

ChangeView::ChangeView(Workers &workers)
    : m_risks(new Banner("changeRisks"))
    , m_facts(new Banner("changeFacts"))
    , m_diff(new DiffView)
    , m_pictures(new QWidget)
    , m_captions{makeParagraph({}, "muted"), makeParagraph({}, "muted")}
    , m_pictureViews{new PictureView("pictureBefore", tr("The picture before")),
                     new PictureView("pictureAfter", tr("The picture after"))}
    , m_list(makeTextPane("pathList", tr("Paths")))
    , m_forms(new QStackedWidget)
    , m_pane(new StatePane("changePane", m_forms))
    , m_loading(workers)
{
    QBoxLayout *pair = makeRow({}, {0, 12, 0, 0});
    for (size_t side = 0; side < m_pictureViews.size(); ++side) {
        m_captions.at(side)->setAlignment(Qt::AlignCenter);
        pair->addLayout(makeColumn({m_captions.at(side), Grow{m_pictureViews.at(side)}}), 1);
    }
    m_pictures->setLayout(pair);
    for (QWidget *form : std::initializer_list<QWidget *>{m_diff, m_pictures, m_list})
        m_forms->addWidget(form);
    setLayout(makeColumn({m_risks, m_facts, Grow{m_pane}}));
}

void ChangeView::clear()
{
    m_file.clear();
    m_mark.clear();
    m_showsDiff = false;
    // The view still has another change's lines, to which nothing may be done any more.
    m_diff->setControls({});
    m_loading.cancel();
    m_risks->showMessage({});
    m_facts->showMessage({});
}

void ChangeView::showMessage(const QString &title, const QString &explanation)
{
    clear();
    m_pane->showMessage(title, explanation);
}

void ChangeView::showChange(const std::shared_ptr<const Comparison> &comparison, const Change &change)
{
    const std::string mark = ReviewMarks::markOf(change);
    if (mark == m_mark)
        return;
    const bool keepsPlace = m_file == change.file();
    clear();
    m_file = change.file();
    m_mark = mark;
    QStringList risks;
    for (const Risk risk : change.risks)
        risks << shown(explanationOf(risk));
    m_risks->showMessage(risks.join(' '), Tone::Warning);
    m_facts->showMessage(factsOf(change).join(' '));

    const auto load = [comparison, &change](const Call &) -> Result<Loaded> {
        const std::string after = SP_TRY(comparison->after.contentsOf(change.after));
        const Result<std::string> earlier = comparison->before.contentsOf(change.before);
        const bool showsWhole = failedWith(earlier, ErrorKind::Unsupported) && change.after;
        const std::array sides = {showsWhole ? std::string() : SP_TRY(earlier), after};
        Loaded loaded{SP_TRY(DiffDocument::between(sides[0], sides[1], change.file())),
                      packageChangesIn(change.file(), sides[0], sides[1])};
        for (size_t side = 0; side < sides.size(); ++side) {
            if (!loaded.diff && Picture::recognises(sides.at(side)))
                loaded.pictures.at(side) = Picture::decode(sides.at(side));
        }
        return loaded;
    };
    m_pane->showLoading(tr("Comparing…"));
    m_loading.start({}, load, [this, comparison, &change, keepsPlace](const Result<Loaded> &loaded) {
        showLoaded(loaded, change, keepsPlace);
    });
}

void ChangeView::showLoaded(const Result<Loaded> &loaded, const Change &change, bool keepsPlace)
{
    if (!loaded) {
        m_pane->showMessage(shown(loaded.error().message), sizesOf(change));
    } else if (loaded->diff && loaded->diff->hunks.empty()) {
        if (!change.before || !change.after || change.item().type != FileType::File)
            m_pane->showMessage(tr("It is %1 with no contents").arg(kindOfItem(change.item())));
        else if (haveSameContents(*change.before, *change.after))
            m_pane->showMessage(tr("Its contents are the same"));
        else
            m_pane->showMessage(tr("Its text is the same, in another encoding"), sizesOf(change));
    } else if (loaded->diff) {
        if (loaded->packages)
            m_facts->showMessage((shown(loaded->packages->text()) + ' ' + m_facts->text()).trimmed());
        m_diff->showDocument(loaded->diff, keepsPlace);
        m_showsDiff = true;
        showForm(m_diff);
        Q_EMIT diffShown();
    } else if (loaded->pictures[0] || loaded->pictures[1]) {
        for (size_t side = 0; side < m_pictureViews.size(); ++side) {
            const std::optional<Result<Picture>> &picture = loaded->pictures.at(side);
            const QString words = !picture   ? tr("no picture")
                                  : *picture ? (*picture)->sizeText()
                                             : shown(picture->error());
            m_captions.at(side)->setText((side == 0 ? tr("Before: %1") : tr("After: %1")).arg(words));
            m_pictureViews.at(side)->setImage(picture && *picture ? (*picture)->image : QImage());
        }
        showForm(m_pictures);
    } else {
        m_pane->showMessage(tr("This file is not text"), sizesOf(change));
    }
}

void ChangeView::showList(const QStringList &lines, const QString &explanation)
{
    clear();
    m_facts->showMessage(explanation);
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
