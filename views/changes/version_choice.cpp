#include "views/changes/version_choice.h"

#include <QAbstractItemView>
#include <QStylePainter>

#include <algorithm>
#include <ranges>

namespace sandpiper {

VersionChoice::VersionChoice(const QString &name, const QString &description)
{
    dressChoice(this, name, description);
    setSizeAdjustPolicy(AdjustToContents);
    setMaxVisibleItems(20);
    connect(this, &QComboBox::currentTextChanged, this, [this](const QString &text) {
        setToolTip(plainToolTip(text));
        updateGeometry();
    });
}

void VersionChoice::fill(std::vector<Entry> entries, const ReviewScope &chosen)
{
    constexpr int widestTitle = 320;
    QStringList titles;
    for (const Entry &entry : entries)
        titles << fontMetrics().elidedText(entry.title, Qt::ElideRight, widestTitle);
    // A comparison may end while the list is open, and must not move it under the pointer for nothing.
    const bool isSame = std::ranges::equal(entries, m_entries, {}, &Entry::title, &Entry::title);
    m_entries = std::move(entries);
    if (!isSame) {
        clear();
        addItems(titles);
        view()->setMinimumWidth(QComboBox::sizeHint().width());
    }
    const auto place = std::ranges::find(m_entries, chosen, &Entry::scope);
    setCurrentIndex(place == m_entries.end() ? 0 : static_cast<int>(place - m_entries.begin()));
}

/// The box is as wide as its current item, not its longest, which leaves room for its neighbours.
QSize VersionChoice::sizeHint() const
{
    constexpr int paddingAndArrow = 48;
    return {fontMetrics().horizontalAdvance(currentText()) + paddingAndArrow, QComboBox::sizeHint().height()};
}

QSize VersionChoice::minimumSizeHint() const
{
    return sizeHint().boundedTo({100, QWIDGETSIZE_MAX});
}

/// A combo box would cut its text off in a narrow window, with no sign that there is more.
void VersionChoice::paintEvent(QPaintEvent *)
{
    QStyleOptionComboBox option;
    initStyleOption(&option);
    const int room = style()->subControlRect(QStyle::CC_ComboBox, &option, QStyle::SC_ComboBoxEditField, this).width();
    option.currentText = fontMetrics().elidedText(option.currentText, Qt::ElideRight, room);
    QStylePainter painter(this);
    painter.drawComplexControl(QStyle::CC_ComboBox, option);
    painter.drawControl(QStyle::CE_ComboBoxLabel, option);
}

ReviewScope VersionChoice::scope() const
{
    return currentIndex() < 0 ? ReviewScope() : m_entries.at(currentIndex()).scope;
}

std::vector<VersionChoice::Entry> entriesOf(const std::vector<Checkpoint> &checkpoints, const QString &wording)
{
    std::vector<VersionChoice::Entry> entries;
    for (const Checkpoint &checkpoint : checkpoints | std::views::reverse)
        entries.push_back({wording.arg(describe(checkpoint)), {{Version::Numbered, checkpoint.number}}});
    return entries;
}

} // namespace sandpiper
