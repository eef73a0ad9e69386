#include "views/sessions/new_sandbox_dialog.h"

#include "core/base/units.h"
#include "core/policy/policy_fields.h"
#include "views/common/words.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>

namespace sandpiper {

NewSandboxDialog::NewSandboxDialog(LiveFleet &live, const std::string &preferredHost, QWidget *parent)
    : FormDialog(tr("New sandbox"), tr("Create"), parent)
    , m_live(live)
    , m_host(makeChoice("host", tr("Host")))
    , m_description(makeParagraph({}, "muted"))
    , m_profile(makeChoice("profile", tr("Profile")))
    , m_profileDescription(makeParagraph({}, "muted"))
    , m_weaknesses(makeParagraph())
    , m_name(makeField("name", tr("Name"), tr("Made up if left empty")))
    , m_image(makeChoice("image", tr("Image")))
    , m_memory(makeField("memory", tr("Memory limit")))
    , m_workspace(makeField("workspace", tr("Workspace folder"), tr("A folder of its own if left empty")))
    , m_network(new QCheckBox(tr("Give it a network")))
    , m_runtime(makeChoice("runtime", tr("Runtime")))
    , m_ceilings(makeParagraph({}, "muted"))
    , m_tenant(makeField("tenant", tr("Tenant"), tr("None if left empty")))
    , m_displacement(makeParagraph())
    , m_listingChoices(live.workers())
    , m_listingProfiles(live.workers())
    , m_checking(live.workers())
    , m_creating(live.workers())
{
    setObjectName("newSandboxDialog");
    m_image->setEditable(true);
    m_image->setInsertPolicy(QComboBox::NoInsert);
    m_image->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    QAction *choose = m_workspace->addAction(Theme::icon("folder"), QLineEdit::TrailingPosition);
    choose->setText(tr("Choose a folder"));

    addField(tr("&Host"), m_host);
    addField({}, m_description);
    addField(tr("&Profile"), m_profile);
    addField({}, m_profileDescription);
    addField(tr("&Name"), m_name);
    addField(tr("&Image"), m_image);
    addField(tr("&Memory"), m_memory);
    addField(tr("&Workspace"), m_workspace);
    addField({}, m_network);
    addField(tr("&Runtime"), m_runtime);
    addField({}, m_ceilings);
    addField(tr("&Tenant"), m_tenant);
    addField({}, m_displacement);
    addField({}, m_weaknesses);
    m_weaknesses->setObjectName("weaknesses");
    setTone(m_weaknesses, Tone::Warning);
    m_ceilings->setObjectName("ceilings");
    m_displacement->setObjectName("displacement");
    setTone(m_displacement, Tone::Warning);

    for (const std::string &host : eligibleHosts(live))
        m_host->addItem(live.hostTitle(host), shown(host));
    m_host->setCurrentIndex(std::max(0, m_host->findData(shown(preferredHost))));
    connect(m_host, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showOptions);
    connect(m_runtime, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showProspects);
    connect(m_name, &QLineEdit::textChanged, this, &NewSandboxDialog::showProspects);
    connect(m_tenant, &QLineEdit::textChanged, this, &NewSandboxDialog::showProspects);
    connect(&live, &LiveFleet::rowsUpdated, this, &NewSandboxDialog::showProspects);
    connect(choose, &QAction::triggered, this, &NewSandboxDialog::browse);
    connect(m_profile, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showProfile);
    connect(m_image, &QComboBox::currentIndexChanged, this, &NewSandboxDialog::showWeaknesses);
    connect(m_workspace, &QLineEdit::editingFinished, this, &NewSandboxDialog::showWeaknesses);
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
    m_options = (host ? host->createOptions() : std::nullopt).value_or(CreateOptions());
    m_description->setText(shown(m_options.description));
    setFieldVisible(m_description, !m_options.description.empty());
    setFieldVisible(m_profile, m_options.profile);
    showProfile();
    m_image->clear();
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
    if (m_options.image)
        offerImages(host);
    else if (m_options.runtimeAndTenant)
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
        tr("%1, by its profile")
            .arg(profile.limits.memory ? shown(formatSize(*profile.limits.memory)) : tr("No limit")));
    m_network->setChecked(profile.hasNetwork);
    m_workspace->setPlaceholderText(profile.mountsProject ? tr("A folder in your git repository")
                                                          : tr("A folder of its own if left empty"));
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
    m_listingChoices.start(host->name(), [host](const Call &call) { return host->policy(call); }, offer);
}

Displacement NewSandboxDialog::displacement() const
{
    const std::string name = m_host->currentData().toString().toStdString();
    const HostStatus *host = m_live.host(name);
    if (!host || !host->capacity)
        return {};
    return displacementByOpening(*host->capacity, m_live.sessionsOf(name), m_tenant->text().trimmed().toStdString(),
                                 m_name->text().trimmed().toStdString());
}

/// What the chosen runtime gets, and what opening it would cost others.
void NewSandboxDialog::showProspects()
{
    QStringList lines;
    if (const int chosen = m_runtime->currentIndex(); chosen >= 0 && chosen < std::ssize(m_policy.runtimes)) {
        const ServiceRuntime &runtime = m_policy.runtimes[chosen];
        std::vector<Fact> ceilings = ceilingsOf(m_policy.values, runtime.alias);
        ceilings.push_back({"Network", runtime.network.empty() ? "the engine's usual" : runtime.network});
        QStringList each;
        for (const Fact &ceiling : ceilings)
            each << shown(ceiling.name + ": " + ceiling.value).replace(' ', QChar::Nbsp);
        lines << shown(runtime.description)
                     + (runtime.builds ? tr(" (built on first use, which may take minutes)") : "")
              << each.join(" · ");
    }
    const std::string others = displacement().text();
    m_ceilings->setText(lines.join('\n'));
    m_displacement->setText("▲ " + shown(others));
    setFieldVisible(m_ceilings, !lines.isEmpty());
    setFieldVisible(m_displacement, !others.empty());
    fitHeight();
}

void NewSandboxDialog::offerImages(const std::shared_ptr<HostHandle> &host)
{
    const auto offer = [this](const Result<std::vector<std::string>> &images) {
        const QString typed = m_image->currentText();
        for (const std::string &image : images.value_or(std::vector<std::string>()))
            m_image->addItem(shown(image));
        if (!typed.isEmpty())
            m_image->setCurrentText(typed);
        if (!images)
            showOutcome(shown(images.error()), Tone::Bad);
        else if (images->empty())
            showOutcome(tr("This host has no images. Pull or build one there first."), Tone::Warning);
    };
    m_listingChoices.start(host->name(), [host](const Call &call) { return host->images(call); }, offer);
}

void NewSandboxDialog::browse()
{
    QFileDialog *dialog = makeFileDialog(this, tr("Workspace folder"), QFileDialog::Directory);
    connect(dialog, &QFileDialog::fileSelected, m_workspace, &QLineEdit::setText);
    dialog->open();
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
            if (options.profile && options.network)
                whole.profile->hasNetwork = whole.network;
            return whole;
        };
}

Result<SandboxSpec> NewSandboxDialog::typedSpec() const
{
    SandboxSpec spec{.name = m_name->text().trimmed().toStdString(),
                     .image = m_options.image ? m_image->currentText().trimmed().toStdString() : "",
                     .workspace = m_options.workspace ? m_workspace->text().trimmed().toStdString() : "",
                     .network = m_options.network && m_network->isChecked()};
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
    const Displacement others = displacement();
    if (others.closes.empty())
        create();
    else
        askToConfirm(this, tr("Close %1 to make room?").arg(shown(others.closedId)), shown(others.text()),
                     tr("Close it and create"), [this] { create(); });
}

void NewSandboxDialog::create()
{
    showBusy(tr("Creating…"));
    const auto make = [host = chosenHost(), wanted = spec()](const Call &call) -> Result<SessionInfo> {
        const SandboxSpec checked = SP_TRY(wanted());
        return SP_TRY(host)->create(checked, call);
    };
    m_creating.start(m_host->currentData().toString().toStdString(), make, [this](const Result<SessionInfo> &made) {
        if (!made) {
            showOutcome(shown(made.error()), Tone::Bad);
            return;
        }
        accept();
        Q_EMIT created(made->key());
    });
}

} // namespace sandpiper
