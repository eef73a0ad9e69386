#include "views/common/widgets/find_bar.h"

#include "views/common/widgets/widgets.h"

#include <QToolButton>

namespace sandpiper {

FindBar::FindBar(const QString &name, Direction usual)
    : m_text(makeField(name, tr("Text to find"), tr("Find (case-sensitive if you type a capital)")))
    , m_count(makeLabel(QString(), "muted")) // With {} here, lupdate loses track of the class.
{
    m_count->setObjectName("matchCount");
    m_text->setMaximumWidth(340);
    m_text->setMaxLength(1000);
    const auto keysFor = [usual](Direction way) { return way == usual ? tr("Enter") : tr("Shift+Enter"); };
    QToolButton *up = makeIconButton("chevron-up", tr("Previous match (%1)").arg(keysFor(Direction::Up)));
    QToolButton *down = makeIconButton("chevron-down", tr("Next match (%1)").arg(keysFor(Direction::Down)));
    QToolButton *close = makeIconButton("close", tr("Close the search (Esc)"));
    close->setObjectName("stopFinding");
    QBoxLayout *row = makeRow({m_text, up, down, m_count, Stretch(), close}, {pageMargin, 6, pageMargin, 6});
    row->setStretchFactor(m_text, 100);
    setLayout(makeColumn({row, makeRule()}));
    hide();

    connect(m_text, &QLineEdit::textChanged, this, &FindBar::startOver);
    connect(up, &QToolButton::clicked, this, [this] { step(-1); });
    connect(down, &QToolButton::clicked, this, [this] { step(1); });
    connect(close, &QToolButton::clicked, this, &FindBar::dismiss);
    for (const Qt::Key enter : {Qt::Key_Return, Qt::Key_Enter}) {
        addShortcut(m_text, enter, [this, usual] { step(static_cast<int>(usual)); });
        addShortcut(m_text, Qt::SHIFT | enter, [this, usual] { step(-static_cast<int>(usual)); });
    }
    addShortcut(this, Qt::Key_Escape, [this] { dismiss(); });
}

void FindBar::openWith(const QString &selected)
{
    show();
    if (!selected.isEmpty() && !selected.contains('\n') && !selected.contains(QChar::ParagraphSeparator))
        m_text->setText(selected);
    m_text->selectAll();
    m_text->setFocus();
}

QString FindBar::wanted() const
{
    return isHidden() ? QString() : m_text->text();
}

void FindBar::showCount(std::optional<size_t> chosen, size_t count, bool isTruncated)
{
    const QString all = QString::number(count) + (isTruncated ? "+" : "");
    if (count == 0)
        m_count->setText(m_text->text().isEmpty() ? QString() : tr("No matches"));
    else
        m_count->setText(chosen ? tr("%1 of %2").arg(*chosen + 1).arg(all) : tr("%1 found").arg(all));
}

} // namespace sandpiper
