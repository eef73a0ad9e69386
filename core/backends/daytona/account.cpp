#include "core/backends/daytona/account.h"

#include "core/backends/daytona/sandbox_facts.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/hosts/host.h"

#include <fmt/format.h>

namespace sandpiper::daytona {

Account::Account(const HostConfig &config, const HostContext &context, Settings settings)
    : m_hostName(config.name)
    , m_environment(context.environment)
    , m_settings(std::move(settings))
    , m_credentials(std::make_shared<Credentials>(config, context, m_settings.organisation))
    , m_api(m_settings.address, m_environment, m_credentials)
{}

Result<Json> Account::fetch(const std::string &sandbox, const Call &call)
{
    if (!path::isPlainName(sandbox))
        return noSuchSession(sandbox);
    Result<Json> found = m_api.ask(Quota::General, "GET", sandboxPath(sandbox), {}, call);
    if (found ? isPresent(*found) : !failedWith(found, ErrorKind::NotFound))
        return found;
    Error gone = noSuchSession(sandbox).value();
    if (found && JsonView(*found)["spotEvictedAt"].isText())
        gone.message = "Daytona reclaimed the spot sandbox.";
    if (found && JsonView(*found)["queueTimedOutAt"].isText())
        gone.message = "Daytona gave up on the sandbox because it found no machine for it in time.";
    return Failure(gone);
}

SessionInfo Account::describe(JsonView sandbox) const
{
    SessionInfo info = sessionOf(sandbox, m_settings.workDir);
    info.host = m_hostName;
    return info;
}

Result<Json> Account::awaitState(const std::string &id, std::optional<SessionState> wanted, const Call &call)
{
    const Call waiting = call.within(10min);
    bool wasBroken = true;
    for (Milliseconds pause = 100ms;; pause = std::min<Milliseconds>(pause * 3 / 2, 2s)) {
        Json sandbox = SP_TRY(fetch(id, waiting));
        const SessionInfo info = describe(sandbox);
        // A request to recover or delete a broken sandbox takes a moment to show.
        const bool isBroken = !info.trouble.empty() && (!wasBroken || pause >= 2s);
        wasBroken = wasBroken && !info.trouble.empty();
        if (isBroken || info.state == wanted)
            m_sleep.interrupt();
        if (isBroken)
            return fail(ErrorKind::Failed, fmt::format("{}: {}.", printable(info.name), info.trouble),
                        JsonView(sandbox)["errorReason"].text());
        if (info.state == wanted)
            return sandbox;
        sleepFor(pause, waiting.stop);
        if (Result<void> goesOn = waiting.check(); !goesOn) {
            goesOn.error().remedy = "Daytona is still working on it.";
            return Failure(goesOn.error());
        }
    }
}

Result<std::shared_ptr<Client>> Account::toolboxOf(JsonView sandbox)
{
    SP_TRY(describe(sandbox).can(Ability::Commands));
    Result<WebAddress> address = parseWebAddress(sandbox["toolboxProxyUrl"].text());
    if (!address)
        return fail(ErrorKind::Malformed, "Daytona gave no usable address for the sandbox's toolbox.");
    const WebAddress &own = m_settings.address;
    if (!address->isSecure && (own.isSecure || (own.isLoopback && !address->isLoopback)))
        return fail(ErrorKind::Denied,
                    "Daytona gave a plain HTTP address for the toolbox, so the key was not sent there.");
    address->prefix += "/" + urlEscaped(sandbox["id"].text());
    return std::make_shared<Client>(*address, m_environment, m_credentials);
}

std::string sandboxPath(const std::string &sandbox)
{
    return "/sandbox/" + urlEscaped(sandbox);
}

} // namespace sandpiper::daytona
