#include "views/operations/summary_strip.h"

namespace sandpiper {

SummaryStrip::SummaryStrip(SummarySource &source)
    : m_source(source)
{
    // The figures are made once there are some, which keeps them out of the window's first painting.
    setFixedHeight(58);
    connect(&source, &SummarySource::changed, this, &SummaryStrip::refresh);
    m_clock.callOnTimeout(this, [this] {
        if (isVisible() && !window()->isMinimized())
            m_source.freshen();
    });
    m_clock.start(1s);
}

void SummaryStrip::markChosen(SummaryPart part)
{
    refresh();
    for (const auto &[its, figure] : m_figures) {
        figure.button->setCheckable(true);
        figure.button->setChecked(its == part);
    }
}

void SummaryStrip::showEvent(QShowEvent *)
{
    m_source.freshen();
}

void SummaryStrip::build()
{
    constexpr std::array names = {"summaryGaps", "summarySessions", "summaryFailures", "summaryTenants",
                                  "summaryPolicy"};
    auto *frame = new QFrame;
    frame->setProperty("role", "card");
    frame->setLayout(makeRow({}, {4, 4, 4, 4}, 4));
    for (const SummaryPart part : SummarySource::parts) {
        const Figure &figure = m_figures[part] = {makeButton(names.at(static_cast<size_t>(part)), {}, "figure"),
                                                  new ElidedLabel("heading"), new ElidedLabel("muted")};
        figure.button->setLayout(makeColumn({figure.headline, figure.detail}, {10, 3, 6, 3}));
        figure.button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        frame->layout()->addWidget(figure.button);
        connect(figure.button, &QPushButton::clicked, this, [this, part] { Q_EMIT chosen(part); });
    }
    setLayout(makeRow({frame}, {pageMargin, 0, pageMargin, 2}));
}

void SummaryStrip::refresh()
{
    if (m_figures.empty())
        build();
    for (const auto &[part, figure] : m_figures) {
        const SummaryFigure words = m_source.figureOf(part);
        figure.headline->setLine(words.headline);
        figure.detail->setLine(words.detail);
        setTone(figure.headline, words.tone);
        figure.button->setAccessibleName(words.headline + ", " + words.detail);
    }
}

} // namespace sandpiper
