#include "views/changes/change_list.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <QPainter>

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

using Figures = std::vector<std::pair<QString, Tone>>;

Figures figuresOf(const Change &change)
{
    if (!change.risks.empty())
        return {{shown(labelOf(change.risks.front())), Tone::Warning}};
    const TreeItem &item = change.item();
    if (item.type != FileType::File)
        return {{item.type == FileType::Link     ? ChangeList::tr("link")
                 : item.type == FileType::Folder ? ChangeList::tr("folder")
                                                 : ChangeList::tr("special"),
                 Tone::Muted}};
    Figures figures;
    if (change.modeChanged)
        figures.emplace_back(ChangeList::tr("mode"), Tone::Muted);
    if (!change.lines)
        figures.emplace_back(shown(formatSize(item.size)), Tone::Muted);
    if (change.lines && change.lines->added > 0)
        figures.emplace_back(QString("+%1").arg(change.lines->added), Tone::Good);
    if (change.lines && change.lines->deleted > 0)
        figures.emplace_back(QString("−%1").arg(change.lines->deleted), Tone::Bad);
    return figures;
}

/// The cell describes the row in words, for a screen reader.
Cell cellOfRow(const ChangeRow &row)
{
    if (!row.change)
        return {row.text};
    QStringList words = {markOf(row.change->status()).toolTip, row.text};
    for (const auto &[figure, tone] : figuresOf(*row.change))
        words << figure;
    return {words.join(' ')};
}

QString summaryOfOmissions(const Comparison &comparison)
{
    QStringList names;
    for (const Omission &omission : comparison.notCompared | std::views::take(2))
        names << (omission.file.empty() ? ChangeList::tr("part of the workspace") : shown(path::name(omission.file)));
    if (comparison.notCompared.size() > 2)
        names << ChangeList::tr("%1 more").arg(comparison.notCompared.size() - 2);
    if (!comparison.before.snapshot->showsLinks || !comparison.after.snapshot->showsLinks)
        names << ChangeList::tr("modes, links");
    return names.isEmpty() ? ChangeList::tr("git's own data") : names.join(", ");
}

QString headingOf(const Change &change)
{
    if (change.risks.empty())
        return ChangeList::tr("Other changes");
    return change.risks.front() == Risk::GitRef ? ChangeList::tr("Branches and history")
                                                : ChangeList::tr("Could run on your computer");
}

std::vector<ChangeRow> rowsOf(const ReviewState::Findings &findings)
{
    const Comparison &comparison = findings.comparison.value();
    std::vector<ChangeRow> rows;
    QString heading;
    for (const Change &change : comparison.changes | std::views::take(ChangeList::maxListed)) {
        const bool isFlagged = !change.risks.empty();
        if (const QString group = headingOf(change);
            (isFlagged || !heading.isEmpty()) && std::exchange(heading, group) != group)
            rows.push_back({ChangeRow::Heading, group, isFlagged ? Tone::Warning : Tone::Plain});
        const QString slash = change.item().type == FileType::Folder ? "/" : "";
        rows.push_back({ChangeRow::OneChange, shown(change.file()) + slash, Tone::Plain, &change});
    }
    if (const size_t count = comparison.changes.size(); count > ChangeList::maxListed)
        rows.push_back({ChangeRow::Heading,
                        ChangeList::tr("%1 more are in the patch").arg(count - ChangeList::maxListed), Tone::Warning});
    if (comparison.changes.empty())
        rows.push_back({ChangeRow::Heading, ChangeList::tr("No changes")});

    if (!findings.outside)
        rows.push_back({ChangeRow::Outside, ChangeList::tr("Outside the workspace: not known")});
    else if (*findings.outside && !(*findings.outside)->empty())
        rows.push_back({ChangeRow::Outside,
                        ChangeList::tr("Outside the workspace: %n path(s)", nullptr, (*findings.outside)->size())});
    if (!comparison.notCompared.empty() || !comparison.caveats.empty())
        rows.push_back(
            {ChangeRow::NotCompared, ChangeList::tr("Not fully compared: %1").arg(summaryOfOmissions(comparison))});
    return rows;
}

class ChangeRowModel : public ListModel<ChangeRow>
{
public:
    explicit ChangeRowModel(QObject *parent)
        : ListModel(
              {{{}, cellOfRow}}, [](const ChangeRow &row) { return std::to_string(row.kind) + row.text.toStdString(); },
              parent)
    {}

    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex &index) const override
    {
        const bool isHeading = index.isValid() && rows().at(index.row()).kind == ChangeRow::Heading;
        return isHeading ? Qt::NoItemFlags : ListModel::flags(index);
    }
};

class ChangeRowDelegate : public QStyledItemDelegate
{
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem &, const QModelIndex &) const override { return {100, 30}; }

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        const ChangeRow &row = static_cast<const ListModel<ChangeRow> *>(index.model())->rows().at(index.row());
        if (option.state & QStyle::State_Selected)
            painter->fillRect(option.rect, Theme::colours().selection);
        QRect room = option.rect.adjusted(pageMargin, 0, -14, 0);
        const auto draw = [&](const QString &text, Tone tone, const QFont &font, Qt::Alignment side) {
            const QFontMetrics metrics(font);
            const QString fitted =
                metrics.elidedText(text, row.change ? Qt::ElideMiddle : Qt::ElideRight, room.width());
            painter->setFont(font);
            painter->setPen(Theme::colours().of(tone));
            painter->drawText(room, static_cast<int>(side | Qt::AlignVCenter), fitted);
            return metrics.horizontalAdvance(fitted);
        };

        QFont bold = option.font;
        bold.setWeight(QFont::DemiBold);
        if (!row.change) {
            const bool isHeading = row.kind == ChangeRow::Heading;
            draw(isHeading ? row.text : "▸ " + row.text, row.tone, isHeading ? bold : option.font, Qt::AlignLeft);
            return;
        }
        QFont small = option.font;
        small.setPixelSize(11);
        const Figures figures = figuresOf(*row.change);
        for (const auto &[figure, tone] : figures | std::views::reverse)
            room.setRight(room.right() - draw(figure, tone, small, Qt::AlignRight) - 5);
        const Cell mark = markOf(row.change->status());
        draw(mark.text, mark.tone, bold, Qt::AlignLeft);
        room.adjust(22, 0, -4, 0);
        draw(row.text, row.tone, option.font, Qt::AlignLeft);
    }
};

} // namespace

ChangeList::ChangeList()
    : m_model(new ChangeRowModel(this))
{
    setObjectName("changes");
    setAccessibleName(tr("Changes"));
    setModel(m_model);
    setItemDelegate(new ChangeRowDelegate(this));
    setUniformItemSizes(true);
    setSelectionMode(ExtendedSelection);
    setContextMenuPolicy(Qt::CustomContextMenu);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(selectionModel(), &QItemSelectionModel::currentChanged, this, &ChangeList::chosenChanged);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &ChangeList::chosenChanged);
}

void ChangeList::showFindings(std::shared_ptr<const ReviewState::Findings> findings)
{
    {
        const QSignalBlocker quiet(this);
        const auto former = std::exchange(m_findings, std::move(findings));
        m_model->update(m_findings->comparison ? rowsOf(*m_findings) : std::vector<ChangeRow>());
        if (!current() || !selectionModel()->hasSelection()) {
            selectionModel()->clear();
            const auto first = std::ranges::find(m_model->rows(), ChangeRow::OneChange, &ChangeRow::kind);
            setCurrentIndex(m_model->index(static_cast<int>(first - m_model->rows().begin()), 0));
        }
    }
    Q_EMIT chosenChanged();
}

const ChangeRow *ChangeList::current() const
{
    return selectionModel()->isSelected(currentIndex()) ? &m_model->rows().at(currentIndex().row()) : nullptr;
}

std::set<std::string> ChangeList::chosenPaths() const
{
    std::set<std::string> paths;
    for (const QModelIndex &index : selectedIndexes()) {
        if (const Change *change = m_model->rows().at(index.row()).change)
            paths.insert({change->file(), (change->before ? change->before : change->after)->file});
    }
    return paths;
}

} // namespace sandpiper
