#include "views/sessions/new_sandbox_dialog.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/host_images.h"
#include "core/gate/host_policy.h"
#include "core/policy/policy_fields.h"
#include "core/policy/profile_fields.h"
#include "core/workspace/path_rules.h"
#include "views/common/host_colour.h"
#include "views/common/words.h"

#include <QComboBox>

namespace sandpiper {

NewSandboxDialog::NewSandboxDialog(LiveFleet &live, const std::string &preferredHost, QWidget *parent)
    : FormDialog(tr("New sandbox"), tr("Create"), parent)
    , m_live(live)
    , m_host(makeChoice("host", tr("Host")))
    , m_description(makeParagraph({}, "muted"))
    , m_profile(makeChoice("profile", tr("Profile")))
    , m_profileDescription(makeParagraph({}, "muted"))
    , m_weaknesses(makeParagraph())
    , m_name(makeField("name", tr("Name"), tr("Generated if left empty")))
    , m_image(new ImageChoice(live))
    , m_imageDescription(makeParagraph({}, "muted"))
    , m_memory(makeField("memory", tr("Memory limit")))
    , m_workspace(makeFolderField("workspace", tr("Workspace folder"), tr("A new folder if left empty")))
    , m_network(makeChoice("network", tr("Network")))
    , m_allowlist(makeField("allowlist", tr("Allowlist"), tr("Such as pypi.org *.github.com 10.0.0.5:5432")))
    , m_runtime(makeChoice("runtime", tr("Runtime")))
    , m_policyLimits(makeParagraph({}, "muted"))
    , m_tenant(makeField("tenant", tr("Tenant"), tr("None if left empty")))
    , m_displacement(makeParagraph())
    , m_progress(new ImageProgressView)
    , m_pull(makeButton("pullAndCreate", tr("Pull it and create")))
    , m_listingChoices(live.workers())
    , m_listingProfiles(live.workers())
    , m_checking(live.workers())
    , m_creating(live.workers())
{
    setObjectName("newSandboxDialog");
    m_network->addItems(
        {tr("None"), tr("Only an allowlist"), tr("An allowlist, and ask about other places"), tr("Open")});

    addField(tr("&Host"), m_host);
    addField({}, m_description);
    addField(tr("&Profile"), m_profile);
    addField({}, m_profileDescription);
    addField(tr("&Name"), m_name);
    addField(tr("&Image"), m_image);
    addField({}, m_imageDescription);
    addField(tr("&Memory"), m_memory);
    addField(tr("&Workspace"), m_workspace);
    addField(tr("N&etwork"), m_network);
    addField(tr("&Allowlist"), m_allowlist);
    addField(tr("&Runtime"), m_runtime);
    addField({}, m_policyLimits);
    addField(tr("&Tenant"), m_tenant);
    addField({}, m_displacement);
    addField({}, m_weaknesses);
    addWideField(m_progress);
    addSideButton(m_pull);
    m_weaknesses->setObjectName("weaknesses");
    setTone(m_weaknesses, Tone::Warning);
    m_policyLimits->setObjectName("ceilings");
    m_displacement->setObjectName("displacement");
    setTone(m_displacement, Tone::Warning);

    for (const std::string &host : eligibleHosts(live))
        m_host->addItem(hostSwatch(live.hostColour(host)), live.hostTitle(host), shown(host));
    m_host->setCurrentIndex(std::max(0, m_host->findData(shown(preferredHost))));
    connect(m_host, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showOptions);
    connect(m_runtime, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showProspects);
    connect(m_name, &QLineEdit::textChanged, this, &NewSandboxDialog::showProspects);
    connect(m_tenant, &QLineEdit::textChanged, this, &NewSandboxDialog::showProspects);
    connect(&live, &LiveFleet::rowsUpdated, this, &NewSandboxDialog::showProspects);
    connect(m_profile, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showProfile);
    connect(m_image, &ImageChoice::descriptionChanged, this, &NewSandboxDialog::showWeaknesses);
    connect(m_image, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showWeaknesses);
    connect(m_progress, &ImageProgressView::visibilityChanged, this, &NewSandboxDialog::fitHeight);
    connect(m_pull, &QPushButton::clicked, this, [this] { create(Runtime{.base = m_image->image()}); });
    connect(m_workspace, &QLineEdit::editingFinished, this, &NewSandboxDialog::showWeaknesses);
    connect(m_network, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showWeaknesses);
    connect(m_allowlist, &QLineEdit::editingFinished, this, &NewSandboxDialog::showWeaknesses);
    showOptions();
    offerProfiles();
    m_name->setFocus();
}

std::vector<std::string> NewSandboxDialog::eligibleHosts(const LiveFleet &live)
{
    std::vector<std::string> names;
    for (const HostStatus &status : live.hosts()) {
        const auto host = live.fleet().host(status.entry.config.name);
        if (status.writable && status.health == HostHealth::Live && host && (*host)->createOptions())
            names.push_back(status.entry.config.name);
    }
    return names;
}

Result<std::shared_ptr<HostHandle>> NewSandboxDialog::chosenHost() const
{
    return m_live.fleet().host(m_host->currentData().toString().toStdString());
}

void NewSandboxDialog::showOptions()
{
    const std::shared_ptr<HostHandle> host = chosenHost().value_or(nullptr);
    m_options = host ? host->choices() : CreateOptions();
    m_description->setText(shown(m_options.description));
    setFieldVisible(m_description, !m_options.description.empty());
    setFieldVisible(m_profile, m_options.profile);
    showProfile();
    m_image->offer(m_options.image ? host : nullptr);
    m_pull->hide();
    setFieldVisible(m_image, m_options.image);
    setFieldVisible(m_memory, m_options.memoryLimit);
    setFieldVisible(m_network, m_options.network);
    setFieldVisible(m_workspace, m_options.workspace);
    setFieldVisible(m_runtime, m_options.runtimeAndTenant);
    setFieldVisible(m_tenant, m_options.runtimeAndTenant);
    m_policy = {};
    m_runtime->clear();
    showProspects();
    showOutcome({}, Tone::Plain);

    m_listingChoices.cancel();
    if (m_options.runtimeAndTenant)
        offerRuntimes(host);
}

void NewSandboxDialog::offerProfiles()
{
    m_listingProfiles.start(
        {}, [store = m_live.fleet().profiles()](const Call &) { return store.list(); },
        [this](std::vector<ProfileStore::Entry> profiles) {
            m_profiles = std::move(profiles);
            for (const ProfileStore::Entry &entry : m_profiles)
                m_profile->addItem(shown(entry.name));
        });
}

void NewSandboxDialog::showProfile()
{
    const int chosen = m_profile->currentIndex();
    const Profile profile = chosen < 0 ? Profile() : m_profiles.at(chosen).profile.value_or(Profile());
    m_profileDescription->setText(shown(profile.description));
    setFieldVisible(m_profileDescription, m_options.profile && !profile.description.empty());
    m_memory->setPlaceholderText(
        tr("%1, from the profile")
            .arg(profile.limits.memory ? shown(formatSize(*profile.limits.memory)) : tr("No limit")));
    // What the operator has chosen stays, unless this profile says something new.
    if (std::exchange(m_profilesNetwork, profile.network) != profile.network) {
        m_allowlist->setText(shown(joined(profile.network.allowlist, " ")));
        m_network->setCurrentIndex(profile.network.kind);
    }
    m_workspace->setPlaceholderText(profile.mountsProject ? tr("A folder in your git repository")
                                                          : tr("A new folder if left empty"));
    showWeaknesses();
}

/// What is merely not filled in yet is left for Create to ask for.
void NewSandboxDialog::showWeaknesses()
{
    const auto check = [host = chosenHost(), wanted = spec()](const Call &call) -> Result<std::vector<std::string>> {
        const SandboxSpec checked = SP_TRY(wanted());
        return SP_TRY(host)->checkSpec(checked, call);
    };
    const auto show = [this](const Result<std::vector<std::string>> &weaknesses) {
        QStringList lines;
        for (const std::string &weakness : weaknesses.value_or(std::vector<std::string>()))
            lines << "▲ " + shown(weakness);
        if (failedWith(weaknesses, ErrorKind::Unsupported))
            lines << "✕ " + shown(weaknesses.error());
        m_weaknesses->setText(lines.join('\n'));
        setFieldVisible(m_weaknesses, !lines.isEmpty());
        fitHeight();
    };
    m_imageDescription->setText(m_image->description());
    setFieldVisible(m_imageDescription, !m_image->description().isEmpty());
    const NetworkAccess chosen{static_cast<NetworkAccess::Kind>(m_network->currentIndex())};
    setFieldVisible(m_allowlist, m_options.network && chosen.hasAllowlist());
    m_checking.cancel();
    show({});
    if (m_options.profile)
        m_checking.start(m_host->currentData().toString().toStdString(), check, show);
}

void NewSandboxDialog::offerRuntimes(const std::shared_ptr<HostHandle> &host)
{
    const auto offer = [this](const Result<ServicePolicy> &policy) {
        m_policy = policy.value_or(ServicePolicy());
        for (const ServiceRuntime &runtime : m_policy.runtimes)
            m_runtime->addItem(shown(runtime.alias), QString::fromStdString(runtime.alias));
        m_runtime->setCurrentIndex(m_runtime->findData(QString::fromStdString(defaultRuntimeIn(m_policy.values))));
        if (!policy)
            showOutcome(shown(policy.error()), Tone::Bad);
    };
    m_listingChoices.start(host->name(), [host](const Call &call) { return host->policy().read(call); }, offer);
}

Eviction NewSandboxDialog::eviction() const
{
    const std::string name = m_host->currentData().toString().toStdString();
    const HostStatus *host = m_live.host(name);
    if (!host || !host->capacity)
        return {};
    return evictionByOpening(*host->capacity, m_live.sessionsOf(name), m_tenant->text().trimmed().toStdString(),
                             m_name->text().trimmed().toStdString());
}

/// Shows what the chosen runtime gets, and what opening it would cost others.
void NewSandboxDialog::showProspects()
{
    QStringList lines;
    if (const int chosen = m_runtime->currentIndex(); chosen >= 0 && chosen < std::ssize(m_policy.runtimes)) {
        const ServiceRuntime &runtime = m_policy.runtimes[chosen];
        std::vector<Fact> policyLimits = policyLimitsOf(m_policy.values, runtime.alias);
        policyLimits.push_back({"Network", runtime.network.empty() ? "the engine's default" : runtime.network});
        QStringList each;
        for (const Fact &limit : policyLimits)
            each << shown(limit.name + ": " + limit.value).replace(' ', QChar::Nbsp);
        lines << shown(runtime.description)
                     + (runtime.builds ? tr(" (built on first use, which may take minutes)") : "")
              << each.join(" · ");
    }
    const std::string others = eviction().text();
    m_policyLimits->setText(lines.join('\n'));
    m_displacement->setText("▲ " + shown(others));
    setFieldVisible(m_policyLimits, !lines.isEmpty());
    setFieldVisible(m_displacement, !others.empty());
    fitHeight();
}

std::function<Result<SandboxSpec>()> NewSandboxDialog::spec() const
{
    const int chosen = m_profile->currentIndex();
    const std::string name(chosen < 0 ? ProfileStore::usualName : m_profiles.at(chosen).name);
    return
        [typed = typedSpec(), options = m_options, store = m_live.fleet().profiles(), name]() -> Result<SandboxSpec> {
            SandboxSpec whole = SP_TRY(typed);
            if (options.profile)
                whole.profile = SP_TRY(store.load(name));
            return whole;
        };
}

Result<NetworkAccess> NewSandboxDialog::typedNetwork() const
{
    const auto kind = static_cast<NetworkAccess::Kind>(m_network->currentIndex());
    if (!NetworkAccess{kind}.hasAllowlist())
        return NetworkAccess{kind};
    return allowlistOf(split(m_allowlist->text().replace(',', ' ').simplified().toStdString(), ' '), kind);
}

Result<SandboxSpec> NewSandboxDialog::typedSpec() const
{
    SandboxSpec spec{.name = m_name->text().trimmed().toStdString(),
                     .image = m_options.image ? m_image->image() : "",
                     .workspace = m_options.workspace ? m_workspace->text().trimmed().toStdString() : ""};
    if (m_options.network)
        spec.network = SP_TRY(typedNetwork());
    if (m_options.runtimeAndTenant) {
        spec.runtime = m_runtime->currentData().toString().toStdString();
        spec.tenant = m_tenant->text().trimmed().toStdString();
    }
    if (m_options.memoryLimit && !m_memory->text().trimmed().isEmpty())
        spec.memoryLimit = SP_TRY(parseSize(m_memory->text().toStdString()));
    return spec;
}

void NewSandboxDialog::submit()
{
    const Eviction others = eviction();
    if (others.closes.empty())
        create(m_image->runtime());
    else
        askToConfirm(this, tr("Close %1 to make room?").arg(shown(others.closedId)), shown(others.text()),
                     tr("Close it and create"), [this] { create(m_image->runtime()); });
}

QString NewSandboxDialog::shortfallsOf(const NewSession &made)
{
    QStringList lines;
    if (made.checkpointProblem)
        lines << tr("The sandbox is running, but has no checkpoint to compare with or go back to. %1")
                     .arg(shown(*made.checkpointProblem));
    for (const std::string &note : made.notes)
        lines << shown(note);
    // Installed packages are never copied, so they are not worth stopping for.
    std::vector<Omission> uncovered = made.notInCheckpoint;
    std::erase_if(uncovered, [](const Omission &omission) { return holdsDependencies(omission.file); });
    if (!uncovered.empty())
        lines << tr("The sandbox is running. Its first checkpoint has no copy of these, so they cannot be restored:")
              << firstFew(linesOf(uncovered), 3);
    return lines.join('\n');
}

void NewSandboxDialog::create(const std::optional<Runtime> &runtime)
{
    m_pull->hide();
    showBusy(tr("Creating…"));
    const auto make = [chosen = chosenHost(), wanted = spec(), runtime,
                       progress = m_progress->begin()](const Call &call) -> Result<NewSession> {
        const std::shared_ptr<HostHandle> host = SP_TRY(chosen);
        const SandboxSpec typed = SP_TRY(wanted());
        return host->create(runtime ? SP_TRY(host->imageMaker().withImageOf(*runtime, typed, progress, call)) : typed,
                            call);
    };
    m_creating.startLong(m_host->currentData().toString().toStdString(), make, [this](const Result<NewSession> &made) {
        m_progress->finish();
        if (!made) {
            const bool lacksImage = made.error() == noSuchImage(m_image->image()).value();
            m_pull->setVisible(lacksImage);
            showOutcome(lacksImage ? shown(made.error().message) : shown(made.error()), Tone::Bad);
            return;
        }
        if (const QString shortfalls = shortfallsOf(*made); shortfalls.isEmpty())
            accept();
        else
            showDone(shortfalls, made->checkpointProblem ? Tone::Bad : Tone::Warning);
        Q_EMIT created(made->info.key());
    });
}

} // namespace sandpiper
