#include "views/policy/policy_page.h"

#include "core/base/text.h"
#include "core/gate/host_policy.h"
#include "core/policy/overrides_file.h"
#include "views/policy/compare_dialog.h"
#include "views/policy/history_dialog.h"

#include <QComboBox>
#include <QTabBar>

#include <algorithm>

namespace sandpiper {

PolicyPage::PolicyPage(LiveFleet &live)
    : m_live(live)
    , m_host(makeChoice("policyHost", tr("Which service's policy to show")))
    , m_history(makeButton("history", tr("History")))
    , m_compare(makeButton("compare", tr("Compare…")))
    , m_import(makeButton("import", tr("Import…")))
    , m_export(makeButton("export", tr("Export…")))
    , m_tabBar(new QTabBar)
    , m_stale(new Banner("policyStale"))
    , m_drift(new DriftNotices(live))
    , m_forms{new PolicyForm(PolicyForm::Part::Service), new PolicyForm(PolicyForm::Part::Runtimes)}
    , m_review(new ReviewPanel)
    , m_permissions(new PermissionsPage(live))
    , m_profiles(new ProfilesPage(live))
    , m_reading(live.workers())
    , m_applying(live.workers())
    , m_filing(live.workers())
{
    auto *forms = new QStackedWidget;
    for (PolicyForm *form : m_forms) {
        forms->addWidget(form);
        m_tabBar->addTab(form->accessibleName());
        connect(form, &PolicyForm::typed, this, [this](const PolicyKey &key, const QString &text) {
            draft().type(key, text.toStdString());
            m_review->showOutcome({}, Tone::Plain);
            refresh();
        });
    }
    m_tabBar->addTab(tr("Permissions"));
    m_tabBar->addTab(tr("Profiles"));
    auto *editor = new QWidget;
    editor->setLayout(makeRow({Grow{forms}, m_review}, {}, 0));
    m_pane = new StatePane("policyPane", editor);
    m_host->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_tabBar->setObjectName("policyTabs");
    m_tabBar->setAccessibleName(tr("Parts of the policy"));
    m_tabBar->setExpanding(false);
    QBoxLayout *tools =
        makeToolbar({makeLabel(tr("Policy"), "title"), m_host, Stretch(), m_compare, m_history, m_import, m_export});
    tools->addStrut(30);
    setLayout(makeColumn({tools, makeRow({m_tabBar, Stretch()}, {pageMargin - 2, 0, 0, 0}), makeRule(), m_stale,
                          m_drift, Grow{m_pane}, Grow{m_permissions}, Grow{m_profiles}}));
    setFocusProxy(m_tabBar);

    connect(m_tabBar, &QTabBar::currentChanged, forms, &QStackedWidget::setCurrentIndex);
    connect(m_tabBar, &QTabBar::currentChanged, this, &PolicyPage::refresh);
    connect(m_host, &QComboBox::currentIndexChanged, this, &PolicyPage::changeHost);
    connect(m_tabBar, &QTabBar::currentChanged, this, &PolicyPage::editedHostChanged);
    connect(m_host, &QComboBox::currentIndexChanged, this, &PolicyPage::editedHostChanged);
    connect(m_history, &QPushButton::clicked, this, &PolicyPage::showHistory);
    connect(m_compare, &QPushButton::clicked, this, &PolicyPage::showComparison);
    connect(m_drift, &DriftNotices::resolved, this, &PolicyPage::read);
    connect(m_import, &QPushButton::clicked, this, &PolicyPage::askWhatToImport);
    connect(m_export, &QPushButton::clicked, this, &PolicyPage::askWhereToExport);
    connect(m_review, &ReviewPanel::applyRequested, this, [this] { askToApply(draft().wanted()); });
    connect(m_review, &ReviewPanel::discardRequested, this, [this] {
        draft().discard();
        m_review->showOutcome({}, Tone::Plain);
        refresh();
    });
    connect(&live, &LiveFleet::hostsUpdated, this, &PolicyPage::listHosts);
    m_clock.callOnTimeout(this, &PolicyPage::read);
    m_clock.start(4s);
    listHosts();
    // Without a service, the first tabs have nothing in them.
    if (m_host->count() == 0 && !live.hosts().empty())
        showPermissions();
}

void PolicyPage::showHost(const std::string &name)
{
    if (const int place = m_host->findData(shown(name)); place >= 0 && !m_applying.isRunning())
        m_host->setCurrentIndex(place);
}

void PolicyPage::showPermissions()
{
    m_tabBar->setCurrentIndex(m_tabBar->count() - 2);
}

void PolicyPage::showProfiles()
{
    m_tabBar->setCurrentIndex(m_tabBar->count() - 1);
}

bool PolicyPage::hasDrafts() const
{
    return m_permissions->hasDrafts() || m_profiles->hasDrafts()
           || std::ranges::any_of(m_drafts, [](const auto &kept) { return !kept.second.isEmpty(); });
}

void PolicyPage::showEvent(QShowEvent *)
{
    read();
}

void PolicyPage::resizeEvent(QResizeEvent *)
{
    // In a narrow window the form's notes need the room more.
    m_review->setFixedWidth(std::clamp(width() - 620, 250, 380));
}

std::string PolicyPage::editedHost() const
{
    return m_tabBar->currentIndex() < std::ssize(m_forms) ? hostName() : "";
}

std::string PolicyPage::hostName() const
{
    return m_host->currentData().toString().toStdString();
}

PolicyDraft &PolicyPage::draft()
{
    const HostStatus *host = m_live.host(hostName());
    return m_drafts[host ? host->entry.config.url : ""];
}

void PolicyPage::listHosts()
{
    QStringList names;
    for (const HostStatus &status : m_live.hosts()) {
        if (const auto host = m_live.fleet().host(status.entry.config.name); host && (*host)->hasPolicy())
            names << shown(status.entry.config.name);
    }
    for (int place = m_host->count() - 1; place >= 0; --place) {
        if (!names.removeOne(m_host->itemData(place).toString()))
            m_host->removeItem(place);
    }
    for (const QString &name : names)
        m_host->addItem(m_live.hostTitle(name.toStdString()), name);
    refresh();
}

void PolicyPage::changeHost()
{
    m_reading.cancel();
    m_filing.cancel();
    m_readProblem.reset();
    m_review->showOutcome({}, Tone::Plain);
    refresh();
    read();
}

void PolicyPage::read()
{
    const auto host = m_live.fleet().host(hostName());
    if (!host || !isVisible() || window()->isMinimized() || m_reading.isRunning() || m_applying.isRunning())
        return;
    m_reading.start(
        hostName(), [handle = *host](const Call &call) { return handle->policy().read(call); },
        [this, &target = draft()](Result<ServicePolicy> policy) {
            m_readProblem = policy ? std::nullopt : std::optional(policy.error());
            // What was said of the last change may no longer be true.
            if (policy && target.base() && target.base()->values != policy->values) {
                m_review->showOutcome({}, Tone::Plain);
                m_live.refreshSettings();
            }
            if (policy)
                target.rebase(std::move(*policy));
            refresh();
        });
}

void PolicyPage::refresh()
{
    const auto host = m_live.fleet().host(hostName());
    const std::optional<ServicePolicy> &policy = draft().base();
    const int tab = m_tabBar->currentIndex();
    const bool showsService = tab < std::ssize(m_forms);
    const bool hasPolicy = host && policy && showsService;
    m_pane->setVisible(showsService);
    m_permissions->setVisible(tab == m_tabBar->count() - 2);
    m_profiles->setVisible(tab == m_tabBar->count() - 1);
    m_host->setVisible(m_host->count() > 0 && showsService);
    m_host->setEnabled(!m_applying.isRunning());
    for (QWidget *control : std::initializer_list<QWidget *>{m_history, m_import, m_export})
        control->setVisible(hasPolicy);
    m_compare->setVisible(hasPolicy && m_host->count() > 1);
    m_drift->showFor(hasPolicy ? std::optional(hostName()) : std::nullopt);
    m_stale->showMessage(hasPolicy && m_readProblem ? tr("Showing the last known policy. %1").arg(shown(*m_readProblem))
                                                    : QString(),
                         Tone::Warning);

    if (!host) {
        m_pane->showMessage(
            tr("No host has a policy"),
            tr("Only a sandboxd service has a policy, which sets its limits and timeouts. Add the service as a host, "
               "with the service's token. An engine's runtimes are in that host's menu."),
            {tr("Add a host…"), [this] { Q_EMIT addHostRequested(); }});
    } else if (!policy && m_readProblem) {
        m_pane->showError(*m_readProblem, {tr("Try again"), [this] { changeHost(); }});
    } else if (!policy) {
        m_pane->showMessage(tr("Reading the policy…"));
    } else {
        const Result<void> writable = (*host)->checkWritable();
        const QString whyLocked = writable ? shown(policy->whyLocked) : shown(writable.error());
        for (PolicyForm *form : m_forms)
            form->showDraft(draft(), whyLocked);
        setAvailable(m_import, whyLocked);
        m_review->showDraft(draft(), m_live.sessionsOf(hostName()), m_live.hostTitle(hostName()),
                            m_applying.isRunning() ? tr("Applying…") : whyLocked);
        m_pane->showContents();
    }
}

void PolicyPage::askToApply(const PolicyValues &wanted)
{
    const PolicyReview review =
        reviewPolicy(draft().base().value_or(ServicePolicy()), wanted, m_live.sessionsOf(hostName()));
    if (review.losses.empty()) {
        apply(wanted);
        return;
    }
    askToConfirm(this, tr("Apply this to %1?").arg(m_live.hostTitle(hostName())), shown(joined(review.losses, " ")),
                 tr("Apply"), [this, wanted, name = hostName()] {
                     if (name == hostName())
                         apply(wanted);
                 });
}

void PolicyPage::apply(const PolicyValues &wanted)
{
    const auto send = [host = m_live.fleet().host(hostName()), seen = draft().base().value_or(ServicePolicy()),
                       wanted](const Call &call) -> Result<PolicyOutcome> {
        return SP_TRY(host)->policy().apply(seen, wanted, call);
    };
    m_reading.cancel();
    m_review->showOutcome(tr("Applying…"), Tone::Muted);
    m_applying.start(hostName(), send, [this, &target = draft()](const Result<PolicyOutcome> &outcome) {
        if (!outcome)
            m_review->showOutcome("✕ " + shown(outcome.error()), Tone::Bad);
        else if (outcome->shortfalls.empty())
            m_review->showOutcome("✓ " + tr("Applied, and read back from the service."), Tone::Good);
        else
            m_review->showOutcome(
                "▲ " + tr("Some changes did not take effect. %1").arg(shown(joined(outcome->shortfalls, " "))),
                Tone::Warning);
        if (outcome)
            target.settle(outcome->policy);
        m_live.refreshSettings();
        refresh();
        read();
    });
    refresh();
}

void PolicyPage::showHistory()
{
    const auto host = m_live.fleet().host(hostName());
    if (!host || m_applying.isRunning())
        return;
    auto *dialog = new HistoryDialog(m_live, *host, draft().base().value_or(ServicePolicy()), this);
    connect(dialog, &HistoryDialog::revertRequested, this, &PolicyPage::askToApply);
    dialog->open();
}

void PolicyPage::showComparison()
{
    if (!draft().review({}).refusals.empty()) {
        m_review->showOutcome(tr("Your changes would be applied too, so fix or discard them first."), Tone::Warning);
        return;
    }
    std::vector<std::string> hosts = {hostName()};
    for (int place = 0; place < m_host->count(); ++place) {
        if (place != m_host->currentIndex())
            hosts.push_back(m_host->itemData(place).toString().toStdString());
    }
    auto *dialog = new CompareDialog(m_live, hosts, hostName(), draft().wanted(), this);
    connect(dialog, &QDialog::finished, this, &PolicyPage::read);
    dialog->open();
}

void PolicyPage::askWhatToImport()
{
    QFileDialog *dialog = makeFileDialog(this, tr("Import an overrides file"), QFileDialog::ExistingFile);
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString &chosen) {
        m_filing.start(
            {}, [file = QFile::encodeName(chosen).toStdString()](const Call &) { return readOverridesFile(file); },
            [this](const Result<PolicyValues> &imported) { takeImported(imported); });
    });
    dialog->open();
}

void PolicyPage::takeImported(const Result<PolicyValues> &imported)
{
    if (!imported) {
        m_review->showOutcome("✕ " + shown(imported.error()), Tone::Bad);
        return;
    }
    const ServicePolicy policy = draft().base().value_or(ServicePolicy());
    PolicyValues strangers = withItsAliases(policy, *imported);
    for (const PolicyKey &key : keysOf(policy)) {
        if (const auto value = strangers.extract(key.text()))
            draft().type(key, value.mapped() == PolicyValue() && !key.runtime.empty() ? "" : key.write(value.mapped()));
    }
    QStringList leftOut;
    for (const auto &[key, value] : strangers)
        leftOut << shown(key);
    if (leftOut.isEmpty())
        m_review->showOutcome(tr("Imported into the form. Nothing has been sent."), Tone::Muted);
    else
        m_review->showOutcome(
            "▲ " + tr("Imported, except for what this service does not support: %1.").arg(leftOut.join(", ")),
            Tone::Warning);
    refresh();
}

void PolicyPage::askWhereToExport()
{
    if (!draft().review({}).refusals.empty()) {
        m_review->showOutcome(tr("The export includes your changes, so fix or discard them first."), Tone::Warning);
        return;
    }
    const PolicyValues values = draft().base().value_or(ServicePolicy()).certainValues(draft().wanted());
    const auto save = [this, values](const std::string &file) {
        m_filing.start(
            {}, [file, values](const Call &) { return writeOverridesFile(file, values); },
            [this, file](const Result<void> &written) {
                if (written)
                    m_review->showOutcome("✓ "
                                              + tr("Saved the policy shown here to %1. Set SANDBOXD_POLICY_OVERRIDES "
                                                   "to this file on the service's computer.")
                                                    .arg(shown(file)),
                                          Tone::Good);
                else
                    m_review->showOutcome("✕ " + shown(written.error()), Tone::Bad);
            });
    };
    askWhereToSave(this, tr("Export an overrides file"), shown(hostName()) + "-policy.json", save);
}

} // namespace sandpiper
