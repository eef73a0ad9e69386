#include "views/policy/drift_notices.h"

#include "core/base/text.h"
#include "views/common/words.h"

namespace sandpiper {

DriftNotices::DriftNotices(LiveFleet &live)
    : m_live(live)
    , m_working(live.workers())
{
    hide();
}

void DriftNotices::build()
{
    m_text = makeParagraph();
    m_text->setObjectName("drift");
    m_apply = makeButton("applyAgain", tr("Apply again"));
    m_accept = makeButton("acceptDrift", tr("Accept"));
    m_report = new Banner("driftReport");
    m_frame = new QFrame;
    m_frame->setProperty("role", "banner");
    m_frame->setProperty("tone", "warning");
    m_frame->setLayout(makeRow({Grow{m_text}, m_apply, m_accept}, {pageMargin, 8, pageMargin, 8}));
    setLayout(makeColumn({m_frame, m_report}));
    show();
    connect(m_apply, &QPushButton::clicked, this, &DriftNotices::askToApplyAgain);
    connect(m_accept, &QPushButton::clicked, this, &DriftNotices::accept);
}

void DriftNotices::showFor(const std::optional<std::string> &host)
{
    std::vector<const HostStatus *> drifting;
    for (const HostStatus &status : m_live.hosts()) {
        if (!status.drift.empty() && status.health == HostHealth::Live
            && (host == "" || status.entry.config.name == host))
            drifting.push_back(&status);
    }
    if (!m_frame && !drifting.empty())
        build();
    if (m_frame)
        m_frame->setVisible(!drifting.empty());
    if (drifting.empty())
        return;

    const HostStatus &first = *drifting.front();
    m_host = first.entry.config.name;
    m_drift = first.drift;
    QString text =
        tr("%1 does not have the intended policy. %2.").arg(shown(first.entry.title), shown(shortened(m_drift, 600)));
    if (drifting.size() > 1)
        text += ' ' + tr("The same goes for %n more service(s).", nullptr, static_cast<int>(drifting.size() - 1));
    m_text->setText(text);
    for (QPushButton *button : {m_apply, m_accept})
        setAvailable(button, !first.writable         ? tr("The host is read-only.")
                             : m_working.isRunning() ? tr("Working…")
                                                     : QString());
}

void DriftNotices::askToApplyAgain()
{
    const std::shared_ptr<HostHandle> host = m_live.fleet().host(m_host).value_or(nullptr);
    if (!host)
        return;
    const auto prepare = [host](const Call &call) -> Result<Plan> {
        Plan plan{SP_TRY(host->policy().read(call))};
        plan.drift = SP_TRY(host->policy().drift(call));
        plan.review = reviewPolicy(plan.seen, plan.drift.undoing(), SP_TRY(host->list(call)));
        return plan;
    };
    m_working.start(m_host, prepare, [this, host](const Result<Plan> &plan) {
        if (!plan)
            finish(Failure(plan.error()));
        else if (plan->review.losses.empty())
            applyAgain(host, *plan);
        else
            askToConfirm(this, tr("Apply this to %1?").arg(m_live.hostTitle(host->name())),
                         shown(joined(plan->review.losses, " ")), tr("Apply"),
                         [this, host, agreed = *plan] { applyAgain(host, agreed); });
    });
}

void DriftNotices::applyAgain(const std::shared_ptr<HostHandle> &host, const Plan &plan)
{
    const auto send = [host, plan](const Call &call) -> Result<void> {
        std::vector<std::string> left = SP_TRY(host->policy().apply(plan.seen, plan.drift.undoing(), call)).shortfalls;
        if (!plan.drift.fixed.empty())
            left.push_back(tr("These can be set only when the service starts: %1.")
                               .arg(shown(joined(plan.drift.fixed, "; ")))
                               .toStdString());
        return left.empty() ? Result<void>() : fail(ErrorKind::Failed, joined(left, " "));
    };
    m_working.start(host->name(), send, std::bind_front(&DriftNotices::finish, this));
}

void DriftNotices::accept()
{
    const auto work = [host = m_live.fleet().host(m_host), seen = m_drift](const Call &call) -> Result<void> {
        return SP_TRY(host)->policy().accept(seen, call);
    };
    m_working.start(m_host, work, std::bind_front(&DriftNotices::finish, this));
}

void DriftNotices::finish(const Result<void> &outcome)
{
    m_report->showDismissible(problemIn(outcome), Tone::Bad);
    m_live.refreshSettings();
    Q_EMIT resolved();
}

} // namespace sandpiper
