#include "views/sessions/run_agent_dialog.h"

#include "core/base/formats/shell_syntax.h"
#include "core/base/text.h"
#include "core/run/key_store.h"
#include "views/common/host_colour.h"
#include "views/common/words.h"
#include "views/sessions/new_sandbox_dialog.h"

#include <QAction>
#include <QCheckBox>
#include <QProcess>

#include <algorithm>

namespace sandpiper {
namespace {

enum FilesChoice { OwnCopy, InPlace };

/// A line with more than plain words and quotes is left to a shell.
std::vector<std::string> argumentsOf(const QString &line)
{
    const std::string text = line.trimmed().toStdString();
    const ShellScript script = parseShell(text);
    const auto isPlain = [](const ShellWord &word) {
        return word.role == ShellWord::Role::Argument && !word.expands && !word.hasWildcard;
    };
    if (script.commands.empty())
        return {};
    const ShellCommand &first = script.commands.front();
    const bool needsNoShell = script.isWellFormed && script.commands.size() == 1 && !first.words.empty()
                              && std::ranges::all_of(first.words, isPlain) && !contains(first.words.front().text, "=");
    return needsNoShell ? first.arguments() : std::vector<std::string>{"sh", "-c", text};
}

std::vector<std::string> itemsIn(const QLineEdit *field)
{
    std::vector<std::string> items;
    for (const QString &item : QProcess::splitCommand(field->text()))
        items.push_back(item.toStdString());
    return items;
}

} // namespace

RunAgentDialog::RunAgentDialog(LiveFleet &live, LayoutMemory &memory, const std::string &preferredHost, QWidget *parent)
    : FormDialog(tr("Run an agent"), tr("Run"), parent)
    , m_live(live)
    , m_memory(memory)
    , m_agent(makeChoice("agent", tr("Agent")))
    , m_command(makeField("command", tr("Command"), tr("Such as codex, or any other program")))
    , m_description(makeParagraph({}, "muted"))
    , m_key(makeField("apiKey", tr("API key")))
    , m_project(makeField("project", tr("Project folder"), tr("A git repository, or any folder")))
    , m_files(makeChoice("files", tr("What the agent works on")))
    , m_name(makeField("name", tr("Name"), tr("Also names its branch; generated if left empty")))
    , m_host(makeChoice("host", tr("Host")))
    , m_image(new ImageChoice(live))
    , m_allowed(makeField("allowlist", tr("Places to allow"), tr("Such as pypi.org; you are asked about others")))
    , m_more(makeCheckBox("moreOptions", tr("&More options")))
    , m_profile(makeField("profile", tr("Profile"), shown(run::RunRequest::usualProfile)))
    , m_included(makeField("included", tr("Ignored files to copy"), tr("Ignored files to copy too, such as .env.test")))
    , m_variables(makeField("variables", tr("Variables"), tr("NAME or NAME=value; never stored")))
    , m_keys(makeField("keys", tr("Other keys"), tr("NAME=https://api.example.com/v1")))
    , m_programs(makeField("programs", tr("Other programs"), tr("Others of yours that it needs, such as node")))
    , m_mounts(makeField("mounts", tr("Mounts"), tr("SOURCE:TARGET, with :rw if it may be written")))
    , m_progress(new ImageProgressView)
    , m_surveying(live.workers())
    , m_running(live.workers())
{
    setObjectName("runAgentDialog");
    m_description->setObjectName("agentDescription");
    m_key->setEchoMode(QLineEdit::Password);
    m_files->addItems({tr("Its own copy, on its own branch"), tr("The folder itself")});
    QAction *choose = m_project->addAction(Theme::icon("folder"), QLineEdit::TrailingPosition);
    choose->setText(tr("Choose a folder"));
    m_project->setText(QString::fromStdString(memory.settings().lastProject));

    addField(tr("&Agent"), m_agent);
    addField(tr("C&ommand"), m_command);
    addField({}, m_description);
    addField(tr("API &key"), m_key);
    addField(tr("&Project"), m_project);
    addField(tr("&Works on"), m_files);
    addField(tr("&Name"), m_name);
    addField(tr("&Host"), m_host);
    addField(tr("&Image"), m_image);
    addField(tr("A&llow"), m_allowed);
    addField({}, m_more);
    for (const auto &[label, field] : {std::pair{tr("Pro&file"), m_profile},
                                       {tr("In&clude"), m_included},
                                       {tr("&Variables"), m_variables},
                                       {tr("Ke&ys"), m_keys},
                                       {tr("Pro&grams"), m_programs},
                                       {tr("Mo&unts"), m_mounts}}) {
        addField(label, field);
        setFieldVisible(field, false);
        connect(m_more, &QCheckBox::toggled, field, [option = field](bool on) { setFieldVisible(option, on); });
    }
    addWideField(m_progress);

    for (const std::string &host : eligibleHosts(live))
        m_host->addItem(hostSwatch(live.hostColour(host)), live.hostTitle(host), shown(host));
    m_host->setCurrentIndex(std::max(0, m_host->findData(shown(preferredHost))));
    connect(m_host, &QComboBox::currentIndexChanged, this, &RunAgentDialog::showHost);
    connect(m_agent, &QComboBox::activated, this, [this] { m_command->setText(m_agent->currentData().toString()); });
    connect(m_command, &QLineEdit::textChanged, this, &RunAgentDialog::showCommand);
    connect(choose, &QAction::triggered, this, &RunAgentDialog::browse);
    connect(m_more, &QCheckBox::toggled, this, &RunAgentDialog::fitHeight);
    connect(m_progress, &ImageProgressView::visibilityChanged, this, &RunAgentDialog::fitHeight);
    showHost();
    showCommand();
    m_command->setFocus();
    m_surveying.start(
        {}, [&fleet = live.fleet()](const Call &call) { return survey(fleet, call); },
        [this](const Result<Survey> &found) { offerAgents(found); });
}

std::vector<std::string> RunAgentDialog::eligibleHosts(const LiveFleet &live)
{
    std::vector<std::string> names = NewSandboxDialog::eligibleHosts(live);
    std::erase_if(names, [&live](const std::string &name) {
        return !live.fleet().host(name).and_then([](const auto &host) { return run::checkRunsAgents(*host); });
    });
    return names;
}

Result<RunAgentDialog::Survey> RunAgentDialog::survey(const Fleet &fleet, const Call &call)
{
    Survey found{run::searchPathOfShell(fleet.environment(), call)};
    found.agents = SP_TRY(loadKnownAgents(fleet.folders().settings));
    found.startingProject = run::startingRepository(fleet).value_or("");
    const Environment shell({{"PATH", found.searchPath}});
    const run::KeyStore keys(fleet.environment(), fleet.folders().settings);
    for (const KnownAgent &agent : found.agents) {
        if (shell.findProgram(agent.programs.front()))
            found.installed.insert(agent.programs.front());
        for (const AgentKey &key : agent.keys) {
            if (SP_TRY(keys.has(key.name)))
                found.presentKeys.insert(key.name);
        }
    }
    return found;
}

void RunAgentDialog::offerAgents(const Result<Survey> &found)
{
    if (!found)
        showOutcome(shown(found.error()), Tone::Bad);
    m_survey = found.value_or(Survey());
    QString firstInstalled;
    for (const KnownAgent &agent : m_survey.agents) {
        const QString program = QString::fromStdString(agent.programs.front());
        const bool isInstalled = m_survey.installed.contains(agent.programs.front());
        m_agent->addItem(
            isInstalled ? shown(agent.title) : tr("%1 (not found on this computer)").arg(shown(agent.title)), program);
        if (isInstalled && firstInstalled.isEmpty())
            firstInstalled = program;
    }
    m_agent->addItem(tr("Another program"), QString());
    if (m_project->text().isEmpty())
        m_project->setText(QString::fromStdString(m_survey.startingProject));
    if (m_command->text().isEmpty())
        m_command->setText(firstInstalled);
    showCommand();
}

void RunAgentDialog::showCommand()
{
    const std::vector<std::string> argv = argumentsOf(m_command->text());
    const KnownAgent agent = agentFor(argv.empty() ? "" : argv.front(), m_survey.agents);
    m_agent->setCurrentIndex(agent.programs.empty()
                                 ? m_agent->count() - 1
                                 : m_agent->findData(QString::fromStdString(agent.programs.front())));

    QStringList present;
    for (const AgentKey &key : agent.keys) {
        if (m_survey.presentKeys.contains(key.name))
            present << shown(key.name);
    }
    m_missingKey = present.isEmpty() && !agent.keys.empty() ? agent.keys.front().name : "";
    QString description;
    if (!present.isEmpty())
        description = tr("It uses your %1, which stays outside the sandbox.").arg(present.join(tr(" and ")));
    else if (!agent.login.empty())
        description = tr("Without an API key, you log in inside the sandbox.");
    m_description->setText(description);
    m_key->setPlaceholderText(tr("%1; saved in your keychain").arg(shown(m_missingKey)));
    setFieldVisible(m_description, !description.isEmpty());
    setFieldVisible(m_key, !m_missingKey.empty());
    fitHeight();
}

void RunAgentDialog::showHost()
{
    const std::shared_ptr<HostHandle> host =
        m_live.fleet().host(m_host->currentData().toString().toStdString()).value_or(nullptr);
    const bool needsImage = host && host->choices().image;
    m_image->offer(needsImage ? host : nullptr);
    setFieldVisible(m_image, needsImage);
    fitHeight();
}

void RunAgentDialog::browse()
{
    QFileDialog *dialog = makeFileDialog(this, tr("Project folder"), QFileDialog::Directory);
    connect(dialog, &QFileDialog::fileSelected, m_project, &QLineEdit::setText);
    dialog->open();
}

run::RunRequest RunAgentDialog::request() const
{
    const auto textOf = [](const QLineEdit *field) { return field->text().trimmed().toStdString(); };
    run::RunRequest wanted{.host = m_host->currentData().toString().toStdString(),
                           .argv = argumentsOf(m_command->text()),
                           .name = textOf(m_name),
                           .folder = textOf(m_project),
                           .isInPlace = m_files->currentIndex() == InPlace,
                           .allowed = split(m_allowed->text().replace(',', ' ').simplified().toStdString(), ' '),
                           .searchPath = m_survey.searchPath};
    if (isFieldVisible(m_image)) {
        wanted.image = m_image->image();
        wanted.runtime = m_image->runtime();
    }
    if (m_more->isChecked()) {
        wanted.profile = textOf(m_profile).empty() ? wanted.profile : textOf(m_profile);
        wanted.variables = itemsIn(m_variables);
        wanted.keys = itemsIn(m_keys);
        wanted.included = itemsIn(m_included);
        wanted.programs = itemsIn(m_programs);
        wanted.mounts = itemsIn(m_mounts);
    }
    return wanted;
}

void RunAgentDialog::submit()
{
    const run::RunRequest wanted = request();
    if (wanted.folder.empty()) {
        showOutcome(tr("Choose the project's folder."), Tone::Bad);
        m_project->setFocus();
        return;
    }
    showBusy(wanted.isInPlace ? tr("Starting…") : tr("Copying the project and starting…"));
    const ThemeColours &colours = Theme::colours();
    const keeper::Viewer viewer{{120, 40}, colours.text.rgb() & RGB_MASK, colours.page.rgb() & RGB_MASK};
    const auto start = [&fleet = m_live.fleet(), wanted, viewer, progress = m_progress->begin(), keyName = m_missingKey,
                        secret = m_key->text().trimmed().toStdString()](const Call &call) -> Result<NewSession> {
        if (!keyName.empty() && !secret.empty())
            SP_TRY(run::KeyStore(fleet.environment(), fleet.folders().settings).keepInKeychain(keyName, secret, call));
        return SP_TRY(run::runAgent(fleet, wanted, viewer, progress, call)).session;
    };
    m_running.startLong(wanted.host, start, [this, folder = wanted.folder](const Result<NewSession> &made) {
        m_progress->finish();
        if (!made) {
            showOutcome(shown(made.error()), Tone::Bad);
            return;
        }
        m_memory.edit().lastProject = folder;
        m_live.refresh();
        if (const QString shortfalls = NewSandboxDialog::shortfallsOf(*made); shortfalls.isEmpty())
            accept();
        else
            showDone(tr("The agent has been started.") + '\n' + shortfalls,
                     made->checkpointProblem ? Tone::Bad : Tone::Warning);
        Q_EMIT started(made->info.key());
    });
}

} // namespace sandpiper
