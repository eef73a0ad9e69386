#include "core/run/run_agent.h"

#include "core/backends/common/workspace_rules.h"
#include "core/base/formats/shell_syntax.h"
#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gate/host_images.h"
#include "core/policy/allowlist.h"
#include "core/policy/profile_fields.h"
#include "core/run/key_store.h"
#include "core/run/launch.h"
#include "core/run/login_store.h"
#include "core/run/program_finder.h"
#include "core/run/project.h"
#include "core/run/settings_copy.h"
#include "core/transport/http/http.h"

#include <re2/re2.h>

#include <algorithm>

namespace sandpiper::run {
namespace {

/// The folder in which a sandbox's files are put together. It is locked for as long as it is in use.
struct StagingFolder
{
    ScratchFolder folder;
    Descriptor lock;

    /// Also deletes what runs that were killed have left, which may be whole copies of a project.
    static Result<StagingFolder> makeIn(const std::string &parent, const Call &call)
    {
        SP_TRY(makePrivateFolder(parent));
        const Descriptor parentLock = SP_TRY(lockFolder(parent, call));
        for (const std::string &name : SP_TRY(namesIn(parent, SIZE_MAX))) {
            if (lockFolder(path::join(parent, name), call.within(0ms)))
                ignoreFailure(removeTree(path::join(parent, name)));
        }
        ScratchFolder folder = SP_TRY(ScratchFolder::makeIn(parent));
        Descriptor lock = SP_TRY(lockFolder(folder.file("."), call));
        return StagingFolder{std::move(folder), std::move(lock)};
    }
};

/// Works out all that a run needs, step by step. The steps that can refuse come before those that take time.
class AgentRunner
{
public:
    AgentRunner(const Fleet &fleet, std::shared_ptr<HostHandle> host, const RunRequest &request, const Call &call)
        : m_fleet(fleet)
        , m_host(std::move(host))
        , m_request(request)
        , m_call(call)
        , m_context{fleet.environment(), fleet.folders()}
    {}

    Result<RunningAgent> run(const keeper::Viewer &viewer, const ImageProgressSink &progress)
    {
        m_agent = agentFor(m_request.argv.front(), SP_TRY(loadKnownAgents(m_context.folders.settings)));
        m_project = SP_TRY(Project::find(m_request.folder, m_request.isInPlace, m_context));
        m_launch = {
            .title = m_agent.title, .description = commandLine(m_request.argv), .folder = m_project.folderInside()};
        m_settings = copySettings(m_agent, m_context.environment.home());
        SP_TRY(chooseName());
        SP_TRY(chooseProfile());
        SP_TRY(addVariables());
        SP_TRY(addFiles());
        SP_TRY(addKeys());
        SP_TRY(addPrograms());
        const LaunchSecrets secrets = SP_TRY(LaunchSecrets::of(m_launch, m_request.variables, *m_host, m_call));
        SP_TRY(keepOut(secrets.keys));
        SP_TRY(chooseImage(progress));

        const std::shared_ptr<SessionHandle> session = SP_TRY(createSandbox());
        const auto start = [&]() -> Result<keeper::Attachment> {
            SP_TRY(m_host->workOf(session->info().id)
                       .save({m_agent.name, m_agent.title, m_project.root, m_project.branch}));
            SP_TRY(denyUnneededPlaces(*session));
            SP_TRY(m_launch.save(*session));
            return launchAgent(*session, m_launch, secrets, viewer, m_call);
        };
        Result<keeper::Attachment> terminal = start();
        if (!terminal) {
            ignoreFailure(session->change(Ability::Purge, {}));
            return Failure(terminal.error());
        }
        m_made.notes.insert(m_made.notes.begin(), m_notes.begin(), m_notes.end());
        return RunningAgent{std::move(m_made), std::move(*terminal)};
    }

private:
    Result<void> chooseName()
    {
        const std::string generated = m_agent.name + "-" + randomHex(4);
        m_spec.name = !m_request.name.empty()                ? m_request.name
                      : Project::checkSandboxName(generated) ? generated
                                                             : "agent-" + randomHex(4);
        return Project::checkSandboxName(m_spec.name);
    }

    Result<void> chooseProfile()
    {
        Profile &profile = m_spec.profile.emplace(SP_TRY(m_fleet.profiles().load(m_request.profile)));
        if (profile.network.kind == NetworkAccess::Open)
            m_notes.push_back("The profile " + profile.name
                              + " has an open network, but an agent asks before it connects to a new place.");
        std::vector<std::string> places = profile.network.allowlist;
        places.insert(places.end(), m_agent.domains.begin(), m_agent.domains.end());
        places.insert(places.end(), m_request.allowed.begin(), m_request.allowed.end());
        if (m_settings.provider && m_settings.provider->keyName.empty()) {
            const WebAddress model = SP_TRY(parseWebAddress(m_settings.provider->url));
            places.push_back(model.origin.substr(model.origin.find("//") + 2));
        }
        profile.network = SP_TRY(allowlistOf(
            places, profile.network.kind == NetworkAccess::Allowlist ? NetworkAccess::Allowlist : NetworkAccess::Ask));

        // Its copy and its home are folders of the user's, which the user must be able to read and delete.
        profile.user = Profile::hostUser;
        profile.mountsProject = false;
        profile.memoryFolders.erase(std::string(Provision::home));
        profile.environment["HOME"] = Provision::home;
        profile.environment.insert(m_agent.environment.begin(), m_agent.environment.end());

        Profile mounted;
        SP_TRY(setProfileField(mounted, "mounts", joined(m_request.mounts, "\n")));
        profile.mounts.insert(profile.mounts.end(), mounted.mounts.begin(), mounted.mounts.end());
        return checkProfile(profile);
    }

    Result<void> addVariables()
    {
        for (const std::string &variable : m_request.variables) {
            const size_t equals = variable.find('=');
            const std::string name = variable.substr(0, equals);
            SP_TRY(checkVariableName(name));
            (equals == std::string::npos ? m_launch.passedVariables : m_launch.givenVariables).push_back(name);
        }
        return {};
    }

    /// Of several texts for one file, the first counts.
    Result<void> addFiles()
    {
        m_files = SP_TRY(LoginStore(m_context.folders).load(m_agent));
        m_hasLogin = !m_files.empty();
        m_files.merge(m_settings.files);
        m_files.merge(m_agent.filesWithHooks());
        std::ranges::copy(m_settings.notes, std::back_inserter(m_notes));
        return {};
    }

    Result<void> addKeys()
    {
        const auto isPassed = [this](const std::string &name) {
            return std::ranges::count(m_launch.passedVariables, name)
                       + std::ranges::count(m_launch.givenVariables, name)
                   > 0;
        };
        for (const std::string &key : m_request.keys) {
            const std::string name = key.substr(0, key.find('='));
            SP_TRY(checkVariableName(name));
            if (name == key)
                return fail(ErrorKind::Invalid,
                            "A key needs its address, as in OPENAI_API_KEY=https://api.openai.com/v1.");
            m_launch.keyUrls[name] = trimmed(key.substr(name.size() + 1));
        }
        const KeyStore store(m_context.environment, m_context.folders.settings);
        const std::map<std::string, std::string> usual = usualKeyUrls();
        std::vector<std::string> missing;
        for (const auto &[name, url] : usual) {
            if (isPassed(name) || m_launch.keyUrls.contains(name))
                continue;
            if (SP_TRY(store.has(name)))
                m_launch.keyUrls[name] = url;
            else
                missing.push_back(name);
        }
        if (!missing.empty() && missing.size() == usual.size())
            m_notes.push_back("There is no " + joined(missing, " or ") + ", so " + m_agent.title
                              + " has no API key. “sandpiperctl key set” stores one.");

        for (const auto &[name, url] : m_launch.keyUrls)
            SP_TRY(pointAtGateway({name, url}));
        return {};
    }

    /// Returns the keys that the agent would use outside a sandbox, with the address that it would send each to.
    [[nodiscard]] std::map<std::string, std::string> usualKeyUrls() const
    {
        if (m_settings.provider && !m_settings.provider->keyName.empty())
            return {{m_settings.provider->keyName, m_settings.provider->url}};
        // Someone who has kept a log-in means the agent to use it.
        if (m_settings.provider || m_hasLogin)
            return {};
        std::map<std::string, std::string> urls = m_settings.keyUrls;
        for (const AgentKey &key : m_agent.keys) {
            const auto isSet = [this](const std::string &name) { return !m_context.environment.get(name).empty(); };
            const auto variable = std::ranges::find_if(key.urlVariables, isSet);
            urls.try_emplace(key.name,
                             variable == key.urlVariables.end() ? key.url : m_context.environment.get(*variable));
        }
        return urls;
    }

    Result<void> pointAtGateway(const BrokeredKey &key)
    {
        SP_TRY(checkVariableName(key.name));
        const Result<WebAddress> address = parseWebAddress(key.url);
        if (!address || !address->origin.starts_with("http"))
            return fail(ErrorKind::Invalid, "The address of the key " + key.name + " is not valid.", {},
                        "Write it like https://api.openai.com/v1, with no user or query.");
        if (!address->isSecure && !address->isLoopback)
            m_notes.push_back("The key " + key.name + " is sent unencrypted, because its address starts with http://.");

        std::map<std::string, std::string> &environment = m_spec.profile.value().environment;
        environment[key.name] = BrokeredKey::placeholder;
        environment[key.name + "_URL"] = key.urlInside();
        // The agent's settings may name the address too, and outrank any variable.
        for (auto &[file, text] : m_files) {
            const RE2 whole(RE2::QuoteMeta(key.url) + R"((["'\s]|$))");
            if (!file.ends_with(".md"))
                RE2::GlobalReplace(&text, whole, key.urlInside() + R"(\1)");
        }
        const auto known = std::ranges::find(m_agent.keys, key.name, &AgentKey::name);
        if (known == m_agent.keys.end())
            return {};
        const auto filledIn = [&key](const std::string &text) {
            return replacedAll(replacedAll(text, "{url}", key.urlInside()), "{key}", BrokeredKey::placeholder);
        };
        for (const std::string &variable : known->urlVariables)
            environment[variable] = key.urlInside();
        std::ranges::transform(known->arguments, std::back_inserter(m_agent.arguments), filledIn);
        for (const auto &[file, text] : known->files)
            m_files[file] = filledIn(text);
        return {};
    }

    /// A key may have a form that nothing recognises, so each is also looked for as it is.
    Result<void> keepOut(const std::vector<BrokeredKey> &keys)
    {
        constexpr size_t minKeyLength = 8;
        for (const BrokeredKey &key : keys) {
            if (key.secret.size() < minKeyLength)
                continue;
            if (contains(m_launch.description, key.secret))
                return fail(ErrorKind::Invalid,
                            "The command has the key " + key.name + " in it, which would put it in the sandbox.", {},
                            "Put $" + key.name
                                + " in single quotes, so that it is read inside, where it is a placeholder.");
            for (auto &[file, text] : m_files)
                text = replacedAll(text, key.secret, BrokeredKey::placeholder);
        }
        return {};
    }

    Result<void> addPrograms()
    {
        std::map<std::string, std::string> variables = m_context.environment.variables();
        if (!m_request.searchPath.empty())
            variables["PATH"] = m_request.searchPath;
        ProgramFinder finder({Environment(std::move(variables)), m_context.folders}, m_project.folder, m_project.root);
        const std::vector<std::string> &argv = m_request.argv;
        m_launch.argv = {SP_TRY(addProgram(finder, argv.front()))};
        m_launch.argv.insert(m_launch.argv.end(), m_agent.arguments.begin(), m_agent.arguments.end());
        m_launch.argv.insert(m_launch.argv.end(), argv.begin() + 1, argv.end());
        for (const std::string &program : m_request.programs)
            SP_TRY(finder.add(program, m_call));
        // A shell's script is as much the user's command as a program that is named directly.
        const bool isScript =
            isShell(argv.front()) && argv.size() > 2 && argv[1].starts_with('-') && argv[1].ends_with('c');
        for (const ShellCommand &command : isScript ? parseShell(argv[2]).commands : std::vector<ShellCommand>()) {
            const std::vector<std::string> words = command.arguments();
            const auto program = std::ranges::find_if(
                words, [](const std::string &word) { return word != "exec" && !contains(word, "="); });
            if (program != words.end())
                ignoreFailure(addProgram(finder, *program));
        }

        m_spec.provision = {.id = randomHex(16),
                            .programs = finder.mounts(),
                            .searchPath = finder.searchPath(),
                            .project = m_project.root};
        m_launch.searchPath = finder.searchPath();
        m_spec.profile.value().environment.insert(finder.environment().begin(), finder.environment().end());
        return {};
    }

    Result<std::string> addProgram(ProgramFinder &finder, const std::string &program)
    {
        const std::string file = path::resolve(m_project.folder, program);
        const bool isInstalled =
            fileExists(path::parent(path::parent(file)) + "/pyvenv.cfg") || contains(file, "/node_modules/");
        if (contains(program, "/") && path::isWithin(file, m_project.root) && fileExists(file) && !isInstalled) {
            SP_TRY(finder.addInterpreterOf(file, m_call));
            return path::resolve(Provision::workDir, path::relative(file, m_project.root));
        }
        Result<std::string> found = finder.add(program, m_call);
        return failedWith(found, ErrorKind::NotFound) && m_host->choices().image ? program : found;
    }

    Result<void> chooseImage(const ImageProgressSink &progress)
    {
        m_spec.image = m_request.image;
        m_spec.workspace = m_request.isInPlace ? m_project.root : "";
        if (m_request.runtime)
            m_spec = SP_TRY(m_host->imageMaker().withImageOf(*m_request.runtime, m_spec, progress, m_call));
        for (const std::string &weakness : SP_TRY(m_host->checkSpec(m_spec, m_call)))
            m_notes.push_back("Weaker than its profile: " + weakness);
        if (m_host->find(m_spec.name, m_call))
            return fail(ErrorKind::Exists, "There is already a sandbox named “" + m_spec.name + "”.", {},
                        "Choose another name.");
        return {};
    }

    Result<void> writeFiles(Provision &provision) const
    {
        SP_TRY(makePrivateFolder(provision.folder + "/home"));
        for (const auto &[file, text] : m_files) {
            if (file.starts_with('/'))
                provision.systemFiles.push_back(file);
            const std::string place = provision.folder + (file.starts_with('/') ? "/system" : "/home/") + file;
            SP_TRY(makePrivateFolder(path::parent(place)));
            AtomicFile written = SP_TRY(AtomicFile::create(place, text.starts_with("#!") ? 0700 : 0600));
            SP_TRY(written.write(text));
            SP_TRY(written.commit(AtomicFile::Existing::Replace, AtomicFile::Flush::No));
        }
        return {};
    }

    Result<std::shared_ptr<SessionHandle>> createSandbox()
    {
        const StagingFolder staging = SP_TRY(StagingFolder::makeIn(m_context.folders.data + "/preparing", m_call));
        Provision &provision = m_spec.provision.value();
        provision.folder = staging.folder.file("files");
        SP_TRY(writeFiles(provision));

        const PrivateGit git = m_host->privateGitOf(provision.id);
        const auto create = [&](const std::vector<std::string> &notes) {
            m_notes.insert(m_notes.end(), notes.begin(), notes.end());
            return m_host->create(m_spec, m_call);
        };
        Result<NewSession> made = (m_request.isInPlace ? m_project.share(m_fleet, m_call)
                                                       : m_project.copyTo(provision.folder + "/workspace", m_spec.name,
                                                                          m_request.included, git, m_call))
                                      .and_then(create);
        if (!made)
            git.removeIfUnused();
        m_made = SP_TRY(std::move(made));
        return m_host->open(m_made.info);
    }

    /// Otherwise every start would begin with a question. What the user has listed stays as it is.
    Result<void> denyUnneededPlaces(SessionHandle &session) const
    {
        for (const std::string &place : m_agent.deniedDomains) {
            const Destination destination{SP_TRY(Destination::parse(place)).host, 443};
            if (verdictOn(destination, SP_TRY(session.networkRules(m_call))) == NetworkVerdict::Unlisted)
                SP_TRY(session.changeNetwork({NetworkChange::Deny, place}, m_call));
        }
        return {};
    }

    const Fleet &m_fleet;
    std::shared_ptr<HostHandle> m_host;
    const RunRequest &m_request;
    const Call &m_call;
    HostContext m_context;

    KnownAgent m_agent;
    Project m_project;
    SandboxSpec m_spec;
    Launch m_launch;
    FileTexts m_files;
    bool m_hasLogin = false;
    SettingsCopy m_settings;
    std::vector<std::string> m_notes;
    NewSession m_made;
};

} // namespace

std::string searchPathOfShell(const Environment &environment, const Call &call)
{
    const auto ask = [&]() -> Result<std::string> {
        Pipe output = SP_TRY(makePipe());
        // A shell's start-up files may print anything, so the answer is set apart.
        const ChildProcess shell = SP_TRY(ChildProcess::start(
            {environment.get("SHELL"), "-l", "-i", "-c", R"(printf '\0'; printenv PATH; printf '\0')"},
            {.output = output.writeEnd.get()}, environment));
        output.writeEnd.close();
        const Call waiting = call.within(5s);
        std::string printed;
        for (std::array<char, 4 * kibibyte> buffer; std::ranges::count(printed, '\0') < 2;) {
            const size_t count = SP_TRY(readSome(output.readEnd.get(), buffer, waiting));
            if (count == 0)
                return std::string();
            SP_TRY(collectInto(printed, mebibyte)({buffer.data(), count}));
        }
        const size_t begin = printed.find('\0') + 1;
        return std::string(trimmed(printed.substr(begin, printed.find('\0', begin) - begin)));
    };
    // The window's own PATH comes first, in case it was started from a shell with a virtual environment.
    return environment.get("PATH") + ":" + ask().value_or("");
}

Result<std::string> startingRepository(const Fleet &fleet)
{
    return checkWorkspace(SP_TRY(realPath(".").and_then(repositoryAround)), {fleet.environment(), fleet.folders()});
}

Result<void> checkRunsAgents(const HostHandle &host)
{
    if (host.isUsable() && (!host.isThisComputer() || !host.choices().profile))
        return fail(ErrorKind::Unsupported,
                    "Agents cannot be run on " + host.name()
                        + ": the copy of the project, the keys and the terminal all need a sandbox on this computer.",
                    {}, "Use “local”, or Docker or Podman on this computer.");
    return host.checkWritable();
}

Result<RunningAgent> runAgent(const Fleet &fleet, const RunRequest &request, const keeper::Viewer &viewer,
                              const ImageProgressSink &progress, const Call &call)
{
    if (request.argv.empty() || request.argv.front().empty())
        return fail(ErrorKind::Invalid, "There is no command to run.");
    if (!std::ranges::all_of(request.argv, isUtf8))
        return fail(ErrorKind::Invalid, "The command must be UTF-8.");
    std::shared_ptr<HostHandle> host = SP_TRY(fleet.host(request.host));
    SP_TRY(checkRunsAgents(*host));
    return AgentRunner(fleet, std::move(host), request, call).run(viewer, progress);
}

} // namespace sandpiper::run
