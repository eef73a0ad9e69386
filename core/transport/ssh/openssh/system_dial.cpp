#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/transport/ssh/askpass.h"
#include "core/transport/ssh/dial.h"
#include "core/transport/ssh/known_hosts.h"
#include "core/transport/ssh/libssh2/keyring.h"
#include "core/transport/ssh/libssh2/library_login.h"
#include "core/transport/ssh/openssh/system_connection.h"

#include <algorithm>
#include <fmt/format.h>
#include <re2/re2.h>

namespace sandpiper::ssh {
namespace {

struct ConnectFailure
{
    std::string step;
    Failure failure;
};

std::vector<std::string> masterOptions(const Settings &settings, const std::string &controlSocket)
{
    std::vector<std::string> options = {"-N", "-T", "-M", "-S", controlSocket};
    const auto set = [&options](const std::string &setting) { options.insert(options.end(), {"-o", setting}); };
    // What the configuration sets up for a person's own log-in is not wanted for ours.
    for (const char *setting : {"ControlPersist=no", "ClearAllForwardings=yes", "RemoteCommand=none",
                                "PermitLocalCommand=no", "ForwardAgent=no", "ForwardX11=no", "LogLevel=ERROR"})
        set(setting);
    if (settings.isOn("forkafterauthentication"))
        set("ForkAfterAuthentication=no");
    // A changed key is refused whatever the configuration says.
    if (!settings.isOn("stricthostkeychecking"))
        set("StrictHostKeyChecking=accept-new");
    // Otherwise the time taken over a jump host's questions would count.
    if (!settings.isOn("proxyjump") && !settings.isOn("proxycommand"))
        set(fmt::format("ConnectTimeout={}", settings.connectTimeout() / 1s));
    set(fmt::format("ServerAliveInterval={}", settings.keepAliveInterval().count()));
    return options;
}

std::string lineWith(const std::string &text, std::string_view part)
{
    for (const std::string &line : split(text, '\n')) {
        if (contains(line, part))
            return printable(trimmed(line));
    }
    return {};
}

/// ssh complains alike of a jump host and of the machine itself, naming either only in passing.
const Settings &hopNamedIn(const std::string &complaint, const Route &route)
{
    const auto named = std::ranges::find_if(
        route, [&complaint](const Settings &hop) { return contains(complaint, " for " + knownHostName(hop) + " "); });
    return named == route.end() ? route.back() : *named;
}

ConnectFailure explainExit(const Route &route, const std::string &said, bool canAsk)
{
    const Settings &settings = hopNamedIn(said, route);
    if (contains(said, "REVOKED HOST KEY") || contains(said, "revoked by file"))
        return {step::hostKey, revokedHostKey(settings, lineWith(said, "revoked"))};
    if (contains(said, "IDENTIFICATION HAS CHANGED"))
        return {step::hostKey, changedHostKey(settings, lineWith(said, "Offending"), lineWith(said, "ssh-keygen"))};
    if (contains(said, "Host key verification failed"))
        return {step::hostKey, unknownHostKey(settings, {}, settings.value("stricthostkeychecking") == "ask")};
    for (const char *refusal : {"Permission denied (", "Too many authentication"}) {
        if (contains(said, refusal))
            return {step::logIn, loginRefused(settings, lineWith(said, refusal), !canAsk)};
    }
    return {step::connect, fail(ErrorKind::Unreachable, "ssh could not connect to " + settings.destination() + ".",
                                printable(trimmed(replacedAll(said, "\n", " "))),
                                "See what “ssh -v " + settings.address().host + "” says.")};
}

/// Readies the known-hosts files for each key that ssh is about to save.
Asker guardingKnownHosts(const Route &route, const Asker &ask)
{
    for (const Settings &hop : route) {
        if (!hop.isOn("stricthostkeychecking") || hop.value("stricthostkeychecking") == "accept-new")
            endLastKnownHost(hop);
    }
    if (!ask)
        return {};
    return [&route, ask](const Question &question, const Call &call) {
        Result<std::string> answer = ask(question, call);
        if (answer && question.kind == Question::Kind::Trust)
            std::ranges::for_each(route, endLastKnownHost);
        return answer;
    };
}

/// Answers ssh's own prompts for a password or a passphrase from the keyring, once each, so that reconnecting asks
/// nothing. `given` collects the answers.
Asker withKeyring(const Route &route, const DialContext &context, std::map<std::string, std::string> &given)
{
    if (!context.ask)
        return {};
    // A prompt names neither the port nor the way there, and those make it another machine.
    std::string way = route.back().address().configFile;
    for (const Settings &hop : route)
        way += "\n" + hop.destination() + " " + hop.value("proxycommand");
    return [context, way, &given](const Question &question, const Call &call) -> Result<std::string> {
        // ssh puts "(user@host)" before a server's own prompts. The answer to any but the usual one may be good only
        // once.
        if (!RE2::FullMatch(question.text, R"(Enter passphrase for key .*|[^(].*'s password:|\([^)]*\) Password:)"))
            return context.ask(question, call);
        const std::string key = way + "\n" + question.text;
        const std::optional<std::string> known = given.contains(key) ? std::nullopt : context.keyring.password(key);
        std::string answer = known ? *known : SP_TRY(context.ask(question, call));
        return given[key] = answer;
    };
}

/// ssh makes its control socket once it has logged in.
std::optional<ConnectFailure> awaitMaster(const Master &master, const Askpass &askpass, const Route &route, bool canAsk,
                                          const Call &call)
{
    const Settings &settings = route.back();

    Deadline since = Deadline::clock::now();
    while (!fileExists(master.controlSocket())) {
        if (master.process.exitCode())
            return explainExit(route, master.process.errors(), canAsk);
        if (askpass.declined() == Question::Kind::Trust)
            return ConnectFailure{step::hostKey,
                                  canAsk ? declinedHostKey(settings) : unknownHostKey(settings, {}, true)};
        if (askpass.declined())
            return ConnectFailure{step::logIn, canAsk ? loginCancelled(settings) : loginRefused(settings, {}, true)};
        if (askpass.wasAskingSince(since))
            since = Deadline::clock::now();
        if (Deadline::clock::now() - since > loginTimeout)
            return ConnectFailure{step::connect, serverIsSilent(settings)};
        if (!sleepFor(5ms, call.stop))
            return ConnectFailure{step::connect, Failure(call.check().error())};
    }
    return std::nullopt;
}

} // namespace

Result<std::shared_ptr<Connection>> dialWithSystemSsh(const Route &route, const DialContext &context,
                                                      const StepSink &steps, const Call &call)
{
    const Settings &settings = route.back();
    const bool canAsk = context.ask && !settings.isOn("batchmode");
    std::map<std::string, std::string> secrets;
    auto askpass = SP_TRY(Askpass::start(
        settings.address().host, guardingKnownHosts(route, withKeyring(route, context, secrets)), context.environment));
    ScratchFolder folder = SP_TRY(makeSocketFolder(context.environment.get("XDG_RUNTIME_DIR")));
    std::vector<std::string> options = masterOptions(settings, replacedAll(folder.file("control"), "%", "%%"));
    if (!canAsk)
        options.insert(options.end(), {"-o", "BatchMode=yes"});
    const std::vector<std::string> command = SP_TRY(sshCommand(settings.address(), options, context.environment));
    ChildProcess process = SP_TRY(ChildProcess::start(command, {}, askpass->environment()));
    std::optional master = Master{std::move(folder), std::move(process), settings.variablesToSend(context.environment)};

    const std::optional<ConnectFailure> setback = awaitMaster(*master, *askpass, route, canAsk, call);
    // An ssh whose question was declined must not get an empty answer instead.
    if (setback)
        master.reset();
    askpass.reset();
    for (const auto &[prompt, secret] : secrets)
        context.keyring.keepPassword(prompt, setback ? std::nullopt : std::optional(secret));
    for (const ConnectionStep &passed :
         {ConnectionStep{step::connect, "With the system's ssh"}, ConnectionStep{step::hostKey, "Accepted by ssh"},
          ConnectionStep{step::logIn, printable(settings.user())}}) {
        if (setback && setback->step == passed.name) {
            steps({passed.name, setback->failure});
            return setback->failure;
        }
        steps(passed);
    }
    return useMaster(std::move(*master));
}

} // namespace sandpiper::ssh
