#include "core/run/launch.h"

#include "core/base/formats/document.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/catalog/known_agents.h"
#include "core/run/key_store.h"

namespace sandpiper::run {
namespace {

constexpr int launchVersion = 1;

/// $1 is the folder to start in, and $2 what goes first in PATH. An image's own PATH is known only inside.
constexpr const char *launchScript = R"sh(cd "$1" || exit; PATH=$2$PATH; SANDPIPER_TTY=$(tty); export PATH SANDPIPER_TTY
shift 2; command -v "$1" >/dev/null && trap 'echo "$1 is there, but the sandbox lacks its interpreter or C library."' 0
exec "$@")sh";

std::string launchFileOf(const SessionHandle &session)
{
    return session.host().workOf(session.info().id).file("launch.json");
}

} // namespace

Result<Launch> Launch::load(const SessionHandle &session)
{
    Result<Json> read = readDocument(launchFileOf(session), launchVersion);
    if (failedWith(read, ErrorKind::NotFound))
        return fail(ErrorKind::NotFound, session.info().address() + " was not made to run an agent.");
    const Json document = SP_TRY(std::move(read));
    const JsonView stored = document;
    return Launch{stored["title"].text(),
                  stored["argv"].texts(),
                  stored["description"].text(),
                  stored["folder"].text(),
                  stored["search_path"].texts(),
                  stored["passed_variables"].texts(),
                  stored["given_variables"].texts(),
                  stored["key_urls"].textMap()};
}

Result<void> Launch::save(const SessionHandle &session) const
{
    return savePrivateFile(launchFileOf(session), toJsonText({{"version", launchVersion},
                                                              {"title", title},
                                                              {"argv", argv},
                                                              {"description", description},
                                                              {"folder", folder},
                                                              {"search_path", searchPath},
                                                              {"passed_variables", passedVariables},
                                                              {"given_variables", givenVariables},
                                                              {"key_urls", keyUrls}}));
}

Result<LaunchSecrets> LaunchSecrets::of(const Launch &launch, const std::vector<std::string> &variables,
                                        const HostHandle &host, const Call &call)
{
    const Environment &environment = host.environment();
    LaunchSecrets secrets;
    std::vector<std::string> passed = launch.passedVariables;
    for (const std::string &variable : variables) {
        const size_t equals = variable.find('=');
        const std::string name = variable.substr(0, equals);
        SP_TRY(checkVariableName(name));
        if (launch.keyUrls.contains(name))
            return fail(ErrorKind::Invalid,
                        name + " cannot be both a key that stays outside and a variable that is passed in.");
        if (equals == std::string::npos)
            passed.push_back(name);
        else
            secrets.variables[name] = variable.substr(equals + 1);
    }
    for (const std::string &name : passed) {
        if (!secrets.variables.contains(name) && !environment.variables().contains(name))
            return fail(ErrorKind::NotFound, "The variable " + name + " is to be passed to the agent, but is not set.",
                        {}, "Set it where Sandpiper is started. Its value is never stored.");
        secrets.variables.try_emplace(name, environment.get(name));
    }
    // The user's own variable of that name may be the very secret that the typed value stood in for.
    for (const std::string &name : launch.givenVariables) {
        if (!secrets.variables.contains(name))
            return fail(ErrorKind::NotFound, "The agent was given a value for " + name + ", which is never stored.", {},
                        "Give it again, with “sandpiperctl attach --again --env " + name + "=VALUE”.");
    }
    const KeyStore store(environment, host.folders().settings);
    for (const auto &[name, url] : launch.keyUrls) {
        std::string secret = SP_TRY(store.fetch(name, call));
        secrets.keys.push_back({name, url, std::move(secret), realPath(environment.get("SSL_CERT_FILE")).value_or("")});
    }
    return secrets;
}

Result<keeper::Attachment> launchAgent(SessionHandle &session, const Launch &launch, const LaunchSecrets &secrets,
                                       const keeper::Viewer &viewer, const Call &call)
{
    if (!secrets.keys.empty())
        SP_TRY(session.brokerKeys(secrets.keys, call));
    const std::string first = launch.searchPath.empty() ? "" : joined(launch.searchPath, ":") + ":";
    TerminalProgram program{
        {"sh", "-c", launchScript, "sandpiper", launch.folder, first}, secrets.variables, launch.description, true};
    program.argv.insert(program.argv.end(), launch.argv.begin(), launch.argv.end());
    return session.terminals().startAgent(launch.title, program, viewer, call);
}

Result<keeper::Attachment> launchAgentAgain(SessionHandle &session, const std::vector<std::string> &variables,
                                            const keeper::Viewer &viewer, const Call &call)
{
    SP_TRY(session.allows(Ability::Terminal));
    const Launch launch = SP_TRY(Launch::load(session));
    const auto isRunning = [&session]() -> Result<bool> {
        Work work;
        work.terminals = SP_TRY(session.terminals().list());
        return work.agentTerminal() && work.agentTerminal()->isRunning;
    };
    // Just after a restart, the old terminal may not have heard yet that its program has gone.
    while (SP_TRY(isRunning()) && session.info().stateSince > now() - 5s && sleepFor(50ms, call.stop))
        continue;
    if (SP_TRY(isRunning()))
        return fail(ErrorKind::Conflict,
                    printable(launch.title) + " is still running in " + session.info().address() + ".");
    return launchAgent(session, launch, SP_TRY(LaunchSecrets::of(launch, variables, session.host(), call)), viewer,
                       call);
}

} // namespace sandpiper::run
