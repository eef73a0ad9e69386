#include "views/shell/command_palette.h"

#include "views/common/widgets/widgets.h"

#include <QCoreApplication>
#include <QKeyEvent>
#include <QListWidget>
#include <QPainter>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int keysRole = Qt::UserRole + 1;

class KeysDelegate final : public QStyledItemDelegate
{
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        QStyledItemDelegate::paint(painter, option, index);
        painter->save();
        painter->setPen(Theme::colours().muted);
        painter->drawText(option.rect.adjusted(0, 0, -10, 0), Qt::AlignRight | Qt::AlignVCenter,
                          index.data(keysRole).toString());
        painter->restore();
    }
};

/// Lower is better: a whole name in the title, then the start of one, then any part. Names end at blanks and slashes.
int rankOfWord(const QString &word, const QString &title)
{
    const auto isEdge = [&title](qsizetype at) {
        return at < 0 || at >= title.size() || QStringView(u" /…:,").contains(title[at]);
    };
    constexpr int anyPart = 3;
    int rank = anyPart;
    for (qsizetype at = title.indexOf(word, 0, Qt::CaseInsensitive); at >= 0;
         at = title.indexOf(word, at + 1, Qt::CaseInsensitive)) {
        const qsizetype end = at + word.size();
        // "w1" means the session of that name sooner than every session of a host of that name.
        if (isEdge(at - 1))
            rank = std::min(rank, end == title.size() ? 0 : isEdge(end) ? 1 : 2);
    }
    return rank;
}

} // namespace

CommandPalette::CommandPalette(std::vector<Entry> entries, QWidget *window)
    : QDialog(window, Qt::Popup)
    , m_entries(std::move(entries))
    , m_query(makeField("query", tr("Command or session"), tr("Type a command or a session's name")))
    , m_matches(new QListWidget)
{
    setObjectName("commandPalette");
    setAttribute(Qt::WA_DeleteOnClose);
    m_matches->setObjectName("matches");
    m_matches->setAccessibleName(tr("Matches"));
    m_matches->setItemDelegate(new KeysDelegate(this));
    m_matches->setFocusPolicy(Qt::NoFocus);
    m_matches->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setLayout(makeColumn({m_query, m_matches}, {8, 8, 8, 8}, 8));
    resize(560, 380);
    move(window->mapToGlobal(QPoint((window->width() - width()) / 2, 70)));

    connect(m_query, &QLineEdit::textChanged, this, &CommandPalette::showMatches);
    connect(m_query, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
    connect(m_matches, &QListWidget::itemClicked, this, &CommandPalette::runCurrent);
    showMatches();
    m_query->setFocus();
}

void CommandPalette::keyPressEvent(QKeyEvent *event)
{
    if (event->key() != Qt::Key_Up && event->key() != Qt::Key_Down) {
        QDialog::keyPressEvent(event);
        return;
    }
    const int wanted = m_matches->currentRow() + (event->key() == Qt::Key_Down ? 1 : -1);
    if (wanted >= 0 && wanted < m_matches->count())
        m_matches->setCurrentRow(wanted);
}

void CommandPalette::showMatches()
{
    constexpr size_t maxMatches = 100;
    const QStringList words = m_query->text().split(' ', Qt::SkipEmptyParts);
    m_matches->clear();
    std::vector<std::pair<int, int>> ranked;
    for (int place = 0; place < std::ssize(m_entries); ++place) {
        const QString &title = m_entries[place].title;
        const auto isInTitle = [&title](const QString &word) { return title.contains(word, Qt::CaseInsensitive); };
        if (!std::ranges::all_of(words, isInTitle))
            continue;
        int rank = 0;
        for (const QString &word : words)
            rank += rankOfWord(word, title);
        ranked.emplace_back(rank, place);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), maxMatches));
    for (const auto &[rank, place] : ranked) {
        auto *item = new QListWidgetItem(m_entries[place].title, m_matches);
        item->setData(Qt::UserRole, place);
        item->setData(keysRole, m_entries[place].keys);
    }
    if (m_matches->count() == 0)
        (new QListWidgetItem(tr("No matches"), m_matches))->setFlags(Qt::NoItemFlags);
    else
        m_matches->setCurrentRow(0);
}

void CommandPalette::runCurrent()
{
    const QListWidgetItem *item = m_matches->currentItem();
    if (!item || item->flags() == Qt::NoItemFlags)
        return;
    accept();
    m_entries.at(item->data(Qt::UserRole).toInt()).action();
}

} // namespace sandpiper
