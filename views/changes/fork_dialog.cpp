#include "views/changes/fork_dialog.h"

#include "views/sessions/new_sandbox_dialog.h"

namespace sandpiper {

ForkDialog::ForkDialog(const FileAccess &access, QWidget *parent)
    : FormDialog(tr("Fork"), tr("Fork"), parent)
    , m_live(access.live())
    , m_source(access.toRecall())
    , m_state(new VersionChoice("forkState", tr("The files to start with")))
    , m_host(makeChoice("host", tr("Host")))
    , m_profile(makeChoice("profile", tr("Profile")))
    , m_image(makeField("image", tr("Image")))
    , m_name(makeField("name", tr("Name"), tr("Generated if left empty")))
    , m_displacement(makeParagraph())
    , m_listing(m_live.workers())
    , m_forking(m_live.workers())
{
    setObjectName("forkDialog");
    setTone(m_displacement, Tone::Warning);
    addWideField(
        makeParagraph(tr("A new sandbox gets a copy of this session's files. The session itself is not started "
                         "or changed. With the standard profile, the new sandbox has no network."),
                      "muted"));
    addField(tr("&Files"), m_state);
    addField(tr("&Host"), m_host);
    addField(tr("&Profile"), m_profile);
    addField(tr("&Image"), m_image);
    addField(tr("&Name"), m_name);
    addField({}, m_displacement);
    for (const std::string &host : NewSandboxDialog::eligibleHosts(m_live))
        m_host->addItem(m_live.hostTitle(host), shown(host));
    m_host->setCurrentIndex(std::max(0, m_host->findData(shown(access.key().host))));
    connect(m_host, &QComboBox::currentIndexChanged, this, &ForkDialog::showHost);
    showHost();

    const std::vector<VersionChoice::Entry> usual = {{tr("As they are now"), {{Version::Present}}},
                                                     {tr("As they were at the start")}};
    m_state->fill(usual, usual.front().scope);
    m_profile->addItem(shown(ProfileStore::usualName));
    const auto list = [source = m_source, store = m_live.fleet().profiles()](const Call &) {
        const auto checkpoints =
            source.and_then([](const auto &open) { return workspaceOf(open).checkpoints().list(); });
        return std::pair(checkpoints.value_or(std::vector<Checkpoint>()), store.list());
    };
    m_listing.start({}, list, [this, usual](const auto &found) {
        std::vector<VersionChoice::Entry> states = usual;
        std::ranges::move(entriesOf(found.first, tr("As they were at %1")), std::back_inserter(states));
        m_state->fill(std::move(states), m_state->scope());
        for (const ProfileStore::Entry &entry : found.second) {
            if (entry.name != ProfileStore::usualName && entry.profile && !entry.profile->mountsProject)
                m_profile->addItem(shown(entry.name));
        }
    });
    m_name->setFocus();
}

Result<std::shared_ptr<HostHandle>> ForkDialog::chosenHost() const
{
    if (m_host->count() == 0)
        return fail(ErrorKind::Unsupported, tr("No host can create a sandbox just now.").toStdString());
    return m_live.fleet().host(m_host->currentData().toString().toStdString());
}

void ForkDialog::showHost()
{
    const std::shared_ptr<HostHandle> host = chosenHost().value_or(nullptr);
    const CreateOptions options = host ? host->choices() : CreateOptions();
    const SandboxSpec spec = host && m_source ? specOfFork({}, (*m_source)->info(), *host) : SandboxSpec();
    m_image->setText(shown(spec.image));
    const HostStatus *status = host ? m_live.host(host->name()) : nullptr;
    const Eviction eviction =
        status && status->capacity
            ? evictionByOpening(*status->capacity, m_live.sessionsOf(host->name()), spec.tenant, {})
            : Eviction();
    m_displacement->setText("▲ " + shown(eviction.text()));
    setFieldVisible(m_displacement, !eviction.text().empty());
    setFieldVisible(m_profile, options.profile);
    setFieldVisible(m_image, options.image);
    showOutcome({}, Tone::Plain);
}

void ForkDialog::submit()
{
    const SandboxSpec typed{.name = m_name->text().trimmed().toStdString(),
                            .image = isFieldVisible(m_image) ? m_image->text().trimmed().toStdString() : ""};
    const auto make = [source = m_source, chosen = chosenHost(), typed, state = m_state->scope().from,
                       store = m_live.fleet().profiles(),
                       profile = m_profile->currentText().toStdString()](const Call &call) -> Result<Fork> {
        const std::shared_ptr<HostHandle> host = SP_TRY(chosen);
        SandboxSpec spec = specOfFork(typed, SP_TRY(source)->info(), *host);
        if (host->choices().profile)
            spec.profile = SP_TRY(store.load(profile));
        return forkSession(*source, state, *host, spec, call);
    };
    showBusy(tr("Copying…"));
    m_forking.onProgress([this](std::uint64_t files) { showBusy(tr("Copying… %n file(s) so far.", nullptr, files)); });
    m_forking.startLong(m_host->currentData().toString().toStdString(), make,
                        [this](const Result<Fork> &fork) { showForked(fork); });
}

void ForkDialog::showForked(const Result<Fork> &fork)
{
    if (!fork) {
        showOutcome(shown(fork.error()), Tone::Bad);
        return;
    }
    m_live.refresh();
    connect(this, &QDialog::finished, this, [this, key = fork->made.info.key()] { Q_EMIT forked(key); });
    QStringList problems = linesOf(fork->omissions);
    if (fork->made.checkpointProblem)
        problems << tr("It has no first checkpoint. %1").arg(shown(*fork->made.checkpointProblem));
    if (problems.isEmpty())
        accept();
    else
        showDone(tr("%1 is running.\n%2").arg(shown(fork->made.info.address()), firstFew(problems)), Tone::Warning);
}

} // namespace sandpiper
