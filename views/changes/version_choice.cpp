#include "views/changes/version_choice.h"

#include "views/changes/review_state.h"

#include <QAbstractItemView>

#include <algorithm>
#include <ranges>

namespace sandpiper {

VersionChoice::VersionChoice(End end)
    : m_end(end)
{
    dressChoice(this, end == End::Since ? "since" : "until",
                end == End::Since ? tr("The state to compare with") : tr("The later state"));
    setSizeAdjustPolicy(AdjustToContents);
    setMinimumWidth(110);
    connect(this, &QComboBox::currentTextChanged, this, [this](const QString &text) {
        setToolTip(plainToolTip(text));
        updateGeometry();
    });
    fill({}, {end == End::Since ? Version::Latest : Version::Present});
}

void VersionChoice::fill(const std::vector<Checkpoint> &checkpoints, Version chosen)
{
    constexpr int widestTitle = 260;
    clear();
    m_versions.clear();
    const auto add = [&](const QString &title, Version version) {
        addItem((m_end == End::Since ? tr("Since %1") : tr("until %1"))
                    .arg(fontMetrics().elidedText(title, Qt::ElideMiddle, widestTitle)));
        m_versions.push_back(version);
    };
    if (m_end == End::Until) {
        add(tr("now"), {Version::Present});
    } else if (checkpoints.empty()) {
        addItem(tr("No checkpoint"));
        m_versions.emplace_back();
    }
    for (const Checkpoint &checkpoint : checkpoints | std::views::reverse)
        add(describe(checkpoint), {Version::Numbered, checkpoint.number});
    if (m_end == End::Since)
        add(tr("its git HEAD"), {Version::Head});

    view()->setMinimumWidth(QComboBox::sizeHint().width());

    if (chosen.kind == Version::Latest && !checkpoints.empty())
        chosen = {Version::Numbered, chooseCheckpoint(checkpoints, chosen)->number};
    const auto place = std::ranges::find(m_versions, chosen);
    setCurrentIndex(place == m_versions.end() ? 0 : static_cast<int>(place - m_versions.begin()));
}

/// The box is as wide as its current item, not its longest, which leaves room for the other end's box.
QSize VersionChoice::sizeHint() const
{
    constexpr int paddingAndArrow = 48;
    return {fontMetrics().horizontalAdvance(currentText()) + paddingAndArrow, QComboBox::sizeHint().height()};
}

QSize VersionChoice::minimumSizeHint() const
{
    return sizeHint();
}

Version VersionChoice::version() const
{
    return m_versions.at(currentIndex());
}

} // namespace sandpiper
