#include "core/base/path.h"
#include "core/base/text.h"
#include "core/gate/fleet.h"

#include <algorithm>
#include <sandpiper/sandpiper.h>

namespace sandpiper::api {
namespace {

template <typename T>
T orThrow(Result<T> result)
{
    if (!result)
        throw Failure(result.error().text());
    return detail::unwrap(result);
}

/// Addresses the session by id, since another session may take its name.
Session describe(const SessionInfo &session)
{
    return {session.host + "/" + session.id, session.name, std::string(nameOf(session.state)), session.tool};
}

} // namespace

struct Console::Parts
{
    Fleet fleet{Environment::ofThisProcess()};

    /// The settings are read again, so that a read-only mark holds from the moment that it is set.
    std::shared_ptr<HostHandle> host(const std::string &name)
    {
        orThrow(fleet.reload());
        return orThrow(fleet.host(name));
    }

    std::shared_ptr<SessionHandle> session(const std::string &address) { return orThrow(fleet.session(address, {})); }
};

Console::Console()
    : m_parts(std::make_unique<Parts>())
{
    orThrow(m_parts->fleet.reload());
}

Console::~Console() = default;

std::vector<std::string> Console::hosts() const
{
    orThrow(m_parts->fleet.reload());
    std::vector<std::string> names;
    for (const FleetMember &member : m_parts->fleet.members())
        names.push_back(member.handle->name());
    return names;
}

std::vector<Session> Console::sessions(const std::string &host) const
{
    std::vector<Session> all;
    std::ranges::transform(orThrow(m_parts->host(host)->list({})), std::back_inserter(all), describe);
    return all;
}

Session Console::create(const std::string &host, const std::string &name, const std::string &image) const
{
    const std::shared_ptr<HostHandle> handle = m_parts->host(host);
    SandboxSpec spec{.name = name, .image = image};
    if (handle->choices().profile)
        spec.profile = orThrow(m_parts->fleet.profiles().load(ProfileStore::usualName));
    return describe(orThrow(handle->create(spec, {})).info);
}

void Console::remove(const std::string &address) const
{
    orThrow(m_parts->session(address)->change(Ability::Remove, {}));
}

Outcome Console::run(const std::string &address, const std::vector<std::string> &argv,
                     std::chrono::seconds timeout) const
{
    TruncatingSink output{mostBytes};
    TruncatingSink errors{mostBytes};
    const CommandOutcome outcome = orThrow(m_parts->session(address)->run({.argv = argv,
                                                                           .timeout = timeout,
                                                                           .output = output.sink(),
                                                                           .errorOutput = errors.sink(),
                                                                           .needsExactOutput = true},
                                                                          {}));
    return {outcome.exitCode, std::move(output.bytes), std::move(errors.bytes),
            outcome.truncated || output.isTruncated || errors.isTruncated};
}

std::string Console::readFile(const std::string &address, const std::string &file) const
{
    const std::shared_ptr<SessionHandle> session = m_parts->session(address);
    std::string contents;
    orThrow(session->read(path::resolve(session->info().workDir, file), Files::wholeFile,
                          collectInto(contents, mostBytes), {}));
    return contents;
}

} // namespace sandpiper::api
