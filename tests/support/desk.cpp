#include "tests/support/desk.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "tests/support/checks.h"
#include "tests/support/outsider.h"

#include <algorithm>
#include <random>

namespace sandpiper::test {
namespace {

bool isMachine(const std::string &kind)
{
    return kind == "ssh" || kind == "ssh-system";
}

} // namespace

Desk::Desk(Asker ask)
    : m_fleet(environment(), false, std::move(ask))
{
    ignoreFailure(makePrivateFolder(scratch("home")));
    ignoreFailure(m_fleet.reload());
}

Desk::~Desk()
{
    for (const SessionInfo &container : m_containers)
        Outsider(container.host == "podman" ? "podman" : "docker").remove(container.id);

    // A fleet of its own, in case the test marked the host read-only or damaged the settings.
    QFile::remove(QString::fromStdString(m_fleet.folders().settings + "/hosts.json"));
    Fleet cleaner(environment());
    ignoreFailure(cleaner.reload());
    const std::shared_ptr<HostHandle> local = cleaner.host("local").value();
    for (const SessionInfo &sandbox : local->list({}).value_or(std::vector<SessionInfo>()))
        ignoreFailure(local->open(sandbox).value()->change(Ability::Remove, {}));
    ignoreFailure(removeTree(m_folder.path().toStdString()));
}

std::string Desk::scratch(const std::string &name) const
{
    return m_folder.filePath(QString::fromStdString(name)).toStdString();
}

std::map<std::string, std::string> Desk::variables() const
{
    return {{"HOME", scratch("home")},
            {"PATH", qgetenv("PATH").toStdString()},
            {"SANDPIPER_HOME", scratch("sandpiper")},
            {"SANDPIPER_NO_DISCOVERY", "1"},
            {"SANDPIPER_NO_RECORDER", "1"},
            {"DBUS_SESSION_BUS_ADDRESS", "unix:path=" + scratch("bus")},
            {serviceTokenVariable, serviceToken},
            {operatorTokenVariable, operatorToken}};
}

QProcessEnvironment Desk::processEnvironment() const
{
    QProcessEnvironment all = QProcessEnvironment::systemEnvironment();
    for (const auto &[name, value] : variables())
        all.insert(name.c_str(), value.c_str());
    return all;
}

std::string Desk::addHost(const std::string &kind, const RealService::Settings &settings)
{
    if (kind == "local") {
        const Result<std::string> works = m_fleet.host(kind).value()->probe({});
        return failedWith(works, ErrorKind::Unsupported) ? works.error().text() : "";
    }
    HostConfig config{kind};
    if (std::string missing = contains(kind, "ssh") ? startSshd(kind, config) : ""; !missing.empty())
        return missing;
    if (kind.starts_with("ssh")) {
        config.url = "ssh://box" + (kind.ends_with("folder") ? scratch("folders") : "");
    } else if (kind.starts_with("kubernetes")) {
        if (std::string missing = RealCluster::whyUnavailable(); !missing.empty())
            return missing;
        config = m_cluster.emplace().host(kind);
        if (kind == "kubernetes")
            config.options.insert({{"claim_size", "100 MiB"}, {"storage_class", m_cluster->space()}});
        else
            config.options["exec_protocol"] = "v4";
    } else if (kind == "daytona") {
        if (std::string missing = addHost("local") + DaytonaStandIn::whyUnavailable(); !missing.empty())
            return missing;
        config = m_daytona.emplace().host(kind);
    } else if (kind == "folder") {
        ignoreFailure(makePrivateFolder(scratch("folders")));
        config.url = "file://" + scratch("folders");
    } else if (std::string missing = kind == "sandboxd-own-local" ? addHost("local")
                                     : RealService::isKind(kind)  ? RealService::whyUnavailable()
                                                                  : whyNoEngine(kind);
               !missing.empty()) {
        return missing;
    } else if (RealService::isKind(kind)) {
        config.url = m_service.emplace(kind == "sandboxd-ssh" ? "sandboxd-run" : kind, settings).url();
        config.options[token_option::variable] =
            settings.contains("OPERATOR_TOKEN") ? operatorTokenVariable : serviceTokenVariable;
    } else {
        config.url = engineUrl(kind);
    }
    abortUnless(m_fleet.saveHost(config, {}, {}));
    return {};
}

std::string Desk::startSshd(const std::string &kind, HostConfig &config)
{
    const bool hasEngine = kind == "ssh-docker";
    if (std::string missing = RealSshd::whyUnavailable(); !missing.empty())
        return missing;
    if (std::string missing = hasEngine ? whyNoEngine("docker") : ""; !missing.empty())
        return missing;

    m_sshd.emplace(RealSshd::Settings{.lines = kind == "ssh-system"        ? RealSshd::beyondLibssh2
                                               : kind == "ssh-sftp-folder" ? "ForceCommand internal-sftp"
                                                                           : "",
                                      .engineUrl = hasEngine ? engineUrl("docker") : "",
                                      .hidden = isMachine(kind) ? scratch("") : ""});
    config.options["ssh_config"] = m_sshd->configFile();
    if (RealService::isKind(kind))
        config.options[viaOption] = "ssh://box";
    return {};
}

Result<std::shared_ptr<SessionHandle>> Desk::create(const std::string &host, SandboxSpec spec)
{
    const std::shared_ptr<HostHandle> handle = SP_TRY(m_fleet.host(host));
    if (spec.name.empty())
        spec.name = uniqueName();
    if (isMachine(host))
        return handle->find("host", {});
    if (host.ends_with("folder")) {
        SP_TRY(makePrivateFolder(scratch("folders/" + spec.name)));
        return handle->find(spec.name, {});
    }

    const bool isEngine = handle->choices().image && host != "daytona";
    if (isEngine && spec.image.empty())
        spec.image = testImage();
    const SessionInfo made = SP_TRY(handle->create(spec, {})).info;
    if (isEngine && !host.starts_with("kubernetes"))
        m_containers.push_back(made);
    return handle->open(made, FileView::Live);
}

Result<std::shared_ptr<SessionHandle>> Desk::reopen(const SessionInfo &session)
{
    return SP_TRY(m_fleet.host(session.host))->find(session.id, {}, FileView::Live);
}

std::vector<ActivityEvent> Desk::activity(const SessionInfo &session)
{
    auto events = m_fleet.journal()
                      .search({.host = session.host, .session = session.id, .withFolded = true})
                      .value_or(std::vector<ActivityEvent>());
    std::ranges::reverse(events);
    return events;
}

std::string privateBusConfiguration(const Desk &desk)
{
    return json("<busconfig><listen>" + desk.variables().at("DBUS_SESSION_BUS_ADDRESS")
                + "</listen><policy context='default'><allow own='*'/><allow send_destination='*'/>"
                  "<allow receive_sender='*'/></policy></busconfig>");
}

void writeFile(const std::string &file, std::string_view contents)
{
    abortUnless(savePrivateFile(file, contents));
}

Result<std::string> shell(SessionHandle &session, const std::string &script)
{
    std::string output;
    const ByteSink collect = collectInto(output, 16 * mebibyte);
    const CommandOutcome outcome = SP_TRY(
        session.run({.argv = {"sh", "-c", script}, .timeout = 60s, .output = collect, .errorOutput = collect}, {}));
    if (outcome.exitCode != 0)
        return fail(ErrorKind::Failed, "This script failed: " + script, output);
    return output;
}

bool isVariantWanted(std::string_view kind)
{
    constexpr std::array others = {"podman",     "sandboxd-exec", "sandboxd-ssh",  "ssh-system",
                                   "ssh-folder", "ssh-docker",    "kubernetes-v4", "claude-agent-sdk"};
    return !qEnvironmentVariableIsEmpty("SANDPIPER_TEST_ALL_VARIANTS") || std::ranges::count(others, kind) == 0;
}

Result<std::vector<Leftover>> leftoversNamed(const HostCleaner &cleaner, const std::string &part)
{
    std::vector<Leftover> found = SP_TRY(cleaner.find({}));
    std::erase_if(found, [&part](const Leftover &one) { return !contains(one.name, part); });
    return found;
}

Result<std::string> contentsOf(Files &files, const std::string &file)
{
    std::string contents;
    SP_TRY(files.read(file, Files::wholeFile, collectInto(contents, 64 * mebibyte), {}));
    return contents;
}

std::string readUntil(TerminalChannel &terminal, std::string_view awaited)
{
    std::string screen;
    std::array<char, 4096> buffer;
    const Call call = Call().within(Milliseconds(waitTimeout));
    for (size_t count = 1; count > 0 && !contains(screen, awaited);) {
        count = terminal.read(buffer, call).value_or(0);
        screen.append(buffer.data(), count);
    }
    return screen;
}

std::string arbitraryBytes(size_t count)
{
    std::mt19937 random(20);
    std::string bytes(count, '\0');
    for (size_t index = 0; index < count; ++index)
        bytes[index] = static_cast<char>(index < 256 ? index : random());
    return bytes;
}

} // namespace sandpiper::test
