#include "core/backends/ssh/machine.h"

#include "core/backends/ssh/ssh_commands.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <future>

namespace sandpiper::ssh_host {
namespace {

// Prints the home with and without links, the system, and the engines' sockets in the order that they are preferred.
constexpr const char *surveyScript =
    R"sh(echo "home $PWD"; printf 'real '; pwd -P; echo "system $(uname -srm)"; )sh"
    R"sh(echo "boot $(cat /proc/sys/kernel/random/boot_id 2>/dev/null)"; )sh"
    R"sh(run=${XDG_RUNTIME_DIR:-/run/user/$(id -u)}; )sh"
    R"sh(for s in "${DOCKER_HOST#unix://}" /var/run/docker.sock "$run/docker.sock" "$run/podman/podman.sock" )sh"
    R"sh(/run/podman/podman.sock; do [ -S "$s" ] && { [ -w "$s" ] && echo "open $s" || echo "closed $s"; }; done; :)sh";

/// Returns the first value after each word.
std::map<std::string, std::string> readSurvey(const std::string &output)
{
    std::map<std::string, std::string> found;
    for (const std::string &line : split(output, '\n')) {
        if (const size_t space = line.find(' '); space != std::string::npos)
            found.emplace(line.substr(0, space), line.substr(space + 1));
    }
    return found;
}

Result<std::string> engineSocketIn(const std::map<std::string, std::string> &survey)
{
    if (!survey.contains("home"))
        return fail(ErrorKind::NotFound,
                    "Sandpiper did not look for an engine, because that requires running a command.", {},
                    "If the machine has an engine, enter its socket in the host's settings.");
    if (survey.contains("open"))
        return survey.at("open");
    if (survey.contains("closed"))
        return fail(ErrorKind::Denied, "This account is not permitted to use " + printable(survey.at("closed")) + ".",
                    {}, "Use rootless Podman or rootless Docker there, or ask an administrator.");
    return fail(ErrorKind::NotFound, "No socket of Docker or Podman was found.", {},
                "For Podman, run “systemctl --user enable --now podman.socket” there; or name the socket.");
}

/// Returns whether it is the connection that has failed, rather than what was asked over it.
bool endsEverything(const Error &error)
{
    return error.kind == ErrorKind::Unreachable || error.kind == ErrorKind::Cancelled;
}

class EngineTunnel final : public Tunnel
{
public:
    explicit EngineTunnel(std::shared_ptr<Machine> machine)
        : m_machine(std::move(machine))
    {}

    std::string place() const override { return "the engine on " + m_machine->link()->address().host; }

    Result<void> prepare(const Call &call) override
    {
        return m_machine->facts(call).map([](const MachineFacts &) {});
    }

    Result<Descriptor> open(const Call &call) override
    {
        const std::string socket = SP_TRY(SP_TRY(m_machine->facts(call)).engineSocket);
        return m_machine->link()->tunnelTo({socket})->open(call);
    }

private:
    std::shared_ptr<Machine> m_machine;
};

} // namespace

Machine::Machine(std::shared_ptr<ssh::Link> link, std::string engineSocket)
    : m_link(link)
    , m_engineSocket(std::move(engineSocket))
    , m_sftp(std::move(link))
{}

Result<MachineFacts> Machine::facts(const Call &call, Milliseconds freshness)
{
    const std::shared_ptr<ssh::Connection> connection = SP_TRY(m_link->connection(call));
    const std::unique_lock lock = SP_TRY(lockWithin(m_surveying, call));
    if (m_learntOn.lock() != connection || Deadline::clock::now() - m_learntAt >= freshness) {
        m_facts = SP_TRY(survey(Call{.stop = call.stop}.within(30s)));
        m_learntOn = connection;
        m_learntAt = Deadline::clock::now();
    }
    return m_facts;
}

Result<std::string> Machine::realFolder(const std::string &folder, const Call &call)
{
    const std::string whole = path::isWithin(folder, "~") ? SP_TRY(facts(call)).home + folder.substr(1) : folder;
    return m_sftp.use(call, [&](sftp::Channel &channel) -> Result<std::string> {
        if (SP_TRY(sftp::stat(channel, whole, call)).type != FileType::Folder)
            return notAFolder(whole);
        return sftp::realPath(channel, whole, call);
    });
}

std::shared_ptr<Tunnel> Machine::engineTunnel()
{
    return std::make_shared<EngineTunnel>(shared_from_this());
}

Result<MachineFacts> Machine::survey(const Call &call)
{
    // These run concurrently, because each takes several round trips.
    std::future<Result<std::string>> homeToCome = std::async(std::launch::async, [&] {
        return m_sftp.use(call, [&call](sftp::Channel &channel) { return sftp::realPath(channel, ".", call); });
    });
    std::string output;
    const Command command{.argv = {"sh", "-c", surveyScript}, .output = collectInto(output, 64 * kibibyte)};
    const Result<CommandOutcome> ran = SshCommands(m_link).run(command, call);
    const Result<std::string> home = homeToCome.get();
    if (!home && (endsEverything(home.error()) || failedWith(ran, ErrorKind::TimedOut)))
        return Failure(home.error());
    if (!ran && endsEverything(ran.error()))
        return Failure(ran.error());

    const std::map<std::string, std::string> found = readSurvey(output);
    const auto said = [&found](const std::string &word) { return found.contains(word) ? found.at(word) : ""; };
    return MachineFacts{.home = path::resolve("/", home.value_or(said("home"))),
                        .system = said("system"),
                        .bootId = said("boot"),
                        .files = home.map([](const std::string &) {}),
                        .commands = ran.map([](const CommandOutcome &) {}),
                        .shellSeesFiles = ran && home == said("real"),
                        .engineSocket = m_engineSocket.empty() ? engineSocketIn(found) : m_engineSocket};
}

} // namespace sandpiper::ssh_host
