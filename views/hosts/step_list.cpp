#include "views/hosts/step_list.h"

#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

#include <QGridLayout>

namespace sandpiper {

StepList::StepList()
    : m_grid(new QGridLayout(this))
{
    setObjectName("steps");
    m_grid->setContentsMargins(0, 8, 0, 0);
    m_grid->setHorizontalSpacing(16);
    m_grid->setVerticalSpacing(6);
    m_grid->setColumnMinimumWidth(0, 80);
    m_grid->setColumnStretch(1, 1);
    hide();
}

void StepList::add(const ConnectionStep &step)
{
    Tone tone = Tone::Good;
    if (!step.finding)
        tone = step.isOptional ? Tone::Warning : Tone::Bad;
    QLabel *name = makeLabel((step.finding ? "✓ " : step.isOptional ? "▲ " : "✕ ") + shown(step.name));
    setTone(name, tone);
    QLabel *finding =
        step.finding ? makeParagraph(shown(*step.finding), "muted") : makeParagraph(shown(step.finding.error()));
    finding->setObjectName("step " + shown(step.name));
    m_grid->addWidget(name, m_count, 0, Qt::AlignTop);
    m_grid->addWidget(finding, m_count++, 1);
    if (!step.finding)
        m_lastProblem = step.finding.error();
    // Show the labels at once, so that the dialog can be fitted to them.
    name->show();
    finding->show();
    show();
}

void StepList::clear()
{
    qDeleteAll(findChildren<QLabel *>());
    m_count = 0;
    m_lastProblem.reset();
    hide();
}

} // namespace sandpiper
