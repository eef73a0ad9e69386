#include "views/policy/compare_dialog.h"

#include "core/base/text.h"
#include "views/common/widgets/list_model.h"
#include "views/common/words.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QTableView>

namespace sandpiper {

CompareDialog::CompareDialog(LiveFleet &live, const std::vector<std::string> &hosts, std::string source,
                             PolicyValues edits, QWidget *parent)
    : ToolDialog(tr("Compare policies"), {900, 700}, parent)
    , m_live(live)
    , m_source(std::move(source))
    , m_edits(std::move(edits))
    , m_onlyDifferences(makeCheckBox("onlyDifferences", tr("Only what differs")))
    , m_table(makeTable("comparison", tr("The services' policies")))
    , m_pane(new StatePane("comparisonPane", m_table))
    , m_preview(makeTextPane("preview", tr("What applying would do")))
    , m_report(new Banner("comparisonReport"))
    , m_apply(makeButton("applyToAll", tr("Apply"), "primary"))
    , m_applying(live.workers())
{
    constexpr int targetsInRow = 5;
    auto *targets = new QGridLayout;
    targets->setColumnStretch(targetsInRow, 1);
    for (const std::string &name : hosts) {
        const std::shared_ptr<HostHandle> host = live.fleet().host(name).value_or(nullptr);
        if (!host)
            continue;
        QCheckBox *box = makeCheckBox("target-" + shown(name), withoutMnemonic(live.hostTitle(name)));
        box->setChecked(name == m_source && !m_edits.empty());
        setAvailable(box, problemIn(host->checkWritable()));
        connect(box, &QCheckBox::toggled, this, &CompareDialog::showPreview);
        box->setParent(this);
        if (name == m_source && m_edits.empty())
            box->hide();
        else
            targets->addWidget(box, targets->count() / targetsInRow, targets->count() % targetsInRow);
        m_services.push_back({host, box});
    }
    m_onlyDifferences->setChecked(true);
    m_table->setSelectionMode(QTableView::NoSelection);
    m_table->horizontalHeader()->setDefaultSectionSize(150);
    m_preview->setFont(font());
    m_preview->setFixedHeight(150);
    const QString offer =
        m_edits.empty() ? tr("Apply the policy of %1 to:") : tr("Apply the policy of %1, with your changes, to:");
    layOut({makeRow({makeLabel(tr("Compare policies"), "title"), Stretch(), m_onlyDifferences}), Grow{m_pane},
            makeParagraph(offer.arg(live.hostTitle(m_source)), "heading"), targets, m_preview, m_report,
            makeRow({Stretch(), closeButton(), m_apply})});

    connect(m_onlyDifferences, &QCheckBox::toggled, this, &CompareDialog::showPolicies);
    connect(m_apply, &QPushButton::clicked, this, &CompareDialog::askToApply);
    read();
}

const ServicePolicy *CompareDialog::policyOf(const Service &service)
{
    return service.policy && *service.policy ? &**service.policy : nullptr;
}

/// A setting or a runtime that the target does not have is left out.
PolicyValues CompareDialog::wantedFor(const ServicePolicy &target) const
{
    const auto source = std::ranges::find(m_services, m_source, [](const Service &one) { return one.host->name(); });
    const ServicePolicy *policy = source == m_services.end() ? nullptr : policyOf(*source);
    PolicyValues wanted = policy ? overlaid(policy->values, m_edits) : PolicyValues();
    std::erase_if(wanted, [&target](const auto &one) { return !target.values.contains(one.first); });
    return wanted;
}

void CompareDialog::read()
{
    m_reading.clear();
    for (Service &service : m_services) {
        service.policy.reset();
        m_reading.emplace_back(m_live.workers())
            .start(
                service.host->name(), [host = service.host](const Call &call) { return host->policy().read(call); },
                [this, &service](Result<ServicePolicy> policy) {
                    service.policy = std::move(policy);
                    showPolicies();
                });
    }
    m_pane->showLoading(tr("Reading the policies…"));
    showPreview();
}

void CompareDialog::showPolicies()
{
    std::vector<ServicePolicy> policies;
    std::vector<ListModel<ComparedSetting>::Column> columns = {
        {tr("Setting"), [](const ComparedSetting &one) { return Cell{shown(one.label)}; }}};
    for (const Service &service : m_services) {
        const ServicePolicy *policy = policyOf(service);
        if (!policy)
            continue;
        columns.push_back(
            {m_live.hostTitle(service.host->name()), [place = policies.size()](const ComparedSetting &one) {
                 return Cell{one.values[place].empty() ? unknownMark : shown(one.values[place]),
                             {},
                             one.differs() ? Tone::Plain : Tone::Muted};
             }});
        policies.push_back(*policy);
    }
    std::vector<ComparedSetting> settings = comparePolicies(policies);
    std::erase_if(settings,
                  [this](const ComparedSetting &one) { return m_onlyDifferences->isChecked() && !one.differs(); });

    auto *model = new ListModel<ComparedSetting>(columns, {}, this);
    model->replace(std::move(settings));
    const QAbstractItemModel *former = m_table->model();
    m_table->setModel(model);
    delete former;
    m_table->setColumnWidth(0, 260);
    if (model->rowCount() > 0)
        m_pane->showContents();
    else if (policies.size() > 1)
        m_pane->showMessage(tr("The %1 services that answered have the same policy").arg(policies.size()));
    else if (std::ranges::all_of(m_services, [](const Service &one) { return one.policy.has_value(); }))
        m_pane->showMessage(tr("Too few services answered to compare"));
    showPreview();
}

void CompareDialog::showPreview()
{
    std::vector<std::pair<std::string, PolicyReview>> reviews;
    QStringList lines;
    bool isPossible = !m_applying.isRunning();
    bool changesSomething = false;
    m_losses.clear();
    for (const Service &service : m_services) {
        const std::string &name = service.host->name();
        const ServicePolicy *policy = policyOf(service);
        if (service.policy && !policy)
            lines << "✕ " + shown(name) + ": " + shown(service.policy->error());
        if (!service.isTarget->isChecked())
            continue;
        const PolicyReview review =
            policy ? reviewPolicy(*policy, wantedFor(*policy), m_live.sessionsOf(name)) : PolicyReview();
        isPossible &= policy && review.refusals.empty();
        changesSomething |= !review.changes.empty();
        if (!review.refusals.empty())
            lines << "✕ " + shown(name + ": " + joined(review.refusals, " "));
        if (!review.losses.empty())
            m_losses << shown(name + ": " + joined(review.losses, " "));
        if (policy)
            reviews.emplace_back(name, review);
    }
    for (const std::string &line : previewOf(reviews))
        lines << shown(line);
    m_preview->setPlainText(lines.isEmpty() ? tr("Choose services above to see what would change.") : lines.join('\n'));
    setUsable(m_apply, isPossible && changesSomething);
}

void CompareDialog::askToApply()
{
    if (m_losses.isEmpty())
        apply();
    else
        askToConfirm(this, tr("Apply this policy?"), firstFew(m_losses), tr("Apply"), [this] { apply(); });
}

void CompareDialog::apply()
{
    std::vector<std::tuple<std::shared_ptr<HostHandle>, ServicePolicy, PolicyValues>> changes;
    for (const Service &service : m_services) {
        if (const ServicePolicy *policy = policyOf(service); policy && service.isTarget->isChecked())
            changes.emplace_back(service.host, *policy, wantedFor(*policy));
    }
    const auto send = [changes](const Call &call) {
        QStringList problems;
        for (const auto &[host, seen, wanted] : changes) {
            const Result<PolicyOutcome> outcome = host->policy().apply(seen, wanted, call);
            if (!outcome || !outcome->shortfalls.empty())
                problems << shown(host->name() + ": "
                                  + (outcome ? joined(outcome->shortfalls, " ") : outcome.error().text()));
        }
        return problems;
    };
    m_report->showMessage(tr("Applying…"));
    m_applying.startLong({}, send, [this, count = changes.size()](const QStringList &problems) {
        const QString tally = tr("Applied to %1 of %2, and read back.")
                                  .arg(std::max<qsizetype>(static_cast<qsizetype>(count) - problems.size(), 0))
                                  .arg(count);
        m_report->showMessage((QStringList(tally) + problems).join('\n'), problems.isEmpty() ? Tone::Plain : Tone::Bad);
        m_live.refreshSettings();
        read();
    });
    showPreview();
}

} // namespace sandpiper
