#include "views/policy/review_panel.h"

#include "core/base/text.h"
#include "views/common/words.h"

#include <QScrollArea>

#include <algorithm>

namespace sandpiper {
namespace {

QLabel *makeReviewText(const QString &name, Tone tone)
{
    QLabel *label = makeParagraph();
    label->setObjectName(name);
    setTone(label, tone);
    label->hide();
    return label;
}

void showSentences(QLabel *label, const std::vector<std::string> &sentences, const QString &mark,
                   const QString &between)
{
    QStringList lines;
    for (const std::string &sentence : sentences)
        lines << mark + shown(sentence);
    label->setText(lines.join(between));
    label->setVisible(!lines.isEmpty());
}

} // namespace

ReviewPanel::ReviewPanel()
    : m_heading(makeLabel({}, "heading"))
    , m_outcome(makeReviewText("policyOutcome", Tone::Plain))
    , m_changes(makeReviewText("policyChanges", Tone::Plain))
    , m_refusals(makeReviewText("policyRefusals", Tone::Bad))
    , m_warnings(makeReviewText("policyWarnings", Tone::Warning))
    , m_effects(makeReviewText("policyEffects", Tone::Muted))
    , m_discard(makeButton("discard", tr("Discard")))
    , m_apply(makeButton("apply", {}, "primary"))
{
    setObjectName("review");
    m_heading->setObjectName("policyHeading");
    m_apply->setMaximumWidth(240);
    auto *sheet = new QWidget;
    sheet->setObjectName("reviewSheet");
    sheet->setLayout(makeColumn({m_heading, m_outcome, m_changes, m_refusals, m_warnings, m_effects,
                                 makeRow({m_discard, m_apply, Stretch()}, {0, 4, 0, 0}), Stretch()},
                                {pageMargin, pageMargin, pageMargin, pageMargin}, 14));
    auto *scroller = new QScrollArea;
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setWidgetResizable(true);
    scroller->setWidget(sheet);
    setLayout(makeColumn({scroller}));

    connect(m_discard, &QPushButton::clicked, this, &ReviewPanel::discardRequested);
    connect(m_apply, &QPushButton::clicked, this, &ReviewPanel::applyRequested);
}

void ReviewPanel::showDraft(const PolicyDraft &draft, const std::vector<SessionInfo> &sessions,
                            const QString &hostTitle, const QString &whyNotNow)
{
    PolicyReview review = draft.review(sessions);
    std::vector<std::string> changes;
    std::ranges::transform(review.changes, std::back_inserter(changes), &PolicyChange::text);
    review.warnings.insert(review.warnings.begin(), review.losses.begin(), review.losses.end());
    if (const std::vector<PolicyChange> theirs = draft.changedMeanwhile(); !theirs.empty())
        review.warnings.insert(review.warnings.begin(), tr("Someone else changed the policy in the meantime. %1.")
                                                            .arg(shown(describeChanges(theirs)))
                                                            .toStdString());
    if (draft.isEmpty())
        review.effects = {(whyNotNow.isEmpty()
                               ? tr("Edit a field to preview its effects here. Nothing is sent until you apply it.")
                               : whyNotNow)
                              .toStdString()};
    else if (review.refusals.empty() && !draft.base()->outlastsRestart)
        review.effects.push_back(
            tr("This change is lost when the service restarts, unless you export it as an overrides file.")
                .toStdString());

    if (changes.empty())
        m_heading->setText(draft.isEmpty() ? tr("No changes") : tr("Cannot be applied"));
    else
        m_heading->setText(tr("%n change(s)", nullptr, changes.size()));
    showSentences(m_changes, changes, {}, "\n");
    showSentences(m_refusals, review.refusals, "✕ ", "\n\n");
    showSentences(m_warnings, review.warnings, "▲ ", "\n\n");
    showSentences(m_effects, review.effects, {}, "\n\n");

    m_discard->setVisible(!draft.isEmpty());
    m_apply->setVisible(!draft.isEmpty());
    m_apply->setText(tr("Apply to %1").arg(fontMetrics().elidedText(hostTitle, Qt::ElideMiddle, 140)));
    setAvailable(m_apply, review.refusals.empty() ? whyNotNow : shown(review.refusals.front()));
}

void ReviewPanel::showOutcome(const QString &text, Tone tone)
{
    m_outcome->setText(text);
    m_outcome->setVisible(!text.isEmpty());
    setTone(m_outcome, tone);
}

} // namespace sandpiper
