#include "views/shell/command_palette.h"

#include "views/common/widgets.h"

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
    constexpr int mostMatches = 100;
    const QStringList words = m_query->text().split(' ', Qt::SkipEmptyParts);
    m_matches->clear();
    for (int place = 0; place < std::ssize(m_entries) && m_matches->count() < mostMatches; ++place) {
        const QString &title = m_entries[place].title;
        const auto isInTitle = [&title](const QString &word) { return title.contains(word, Qt::CaseInsensitive); };
        if (!std::ranges::all_of(words, isInTitle))
            continue;
        auto *item = new QListWidgetItem(title, m_matches);
        item->setData(Qt::UserRole, place);
        item->setData(keysRole, m_entries[place].keys);
    }
    if (m_matches->count() == 0)
        (new QListWidgetItem(tr("Nothing fits"), m_matches))->setFlags(Qt::NoItemFlags);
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
