#include "core/transport/ssh/link.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/transport/ssh/libssh2/keyring.h"

namespace sandpiper::ssh {
namespace {

void ignoreStep(const ConnectionStep &) {}

class LinkTunnel final : public Tunnel
{
public:
    LinkTunnel(std::shared_ptr<Link> link, TunnelEnd end)
        : m_link(std::move(link))
        , m_end(std::move(end))
    {}

    std::string place() const override { return m_end.text() + " on " + m_link->address().host; }

    Result<void> prepare(const Call &call) override
    {
        return m_link->connection(call).map([](const auto &) {});
    }

    Result<Descriptor> open(const Call &call) override { return SP_TRY(m_link->connection(call))->tunnel(m_end, call); }

private:
    std::shared_ptr<Link> m_link;
    TunnelEnd m_end;
};

} // namespace

Link::Link(Address address, Environment environment, std::shared_ptr<Keyring> keyring, Asker ask)
    : m_address(std::move(address))
    , m_environment(std::move(environment))
    , m_keyring(std::move(keyring))
    , m_ask(std::move(ask))
{}

Result<std::shared_ptr<Connection>> Link::connection(const Call &call)
{
    if (std::shared_ptr<Connection> existing = live())
        return existing;
    const std::unique_lock dialling = SP_TRY(lockWithin(m_dialling, call));
    if (std::shared_ptr<Connection> existing = live())
        return existing;
    if (const std::scoped_lock lock(m_mutex); m_refusal)
        return Failure(*m_refusal);
    return adopt(dialAgain(ignoreStep, call));
}

void Link::retry()
{
    const std::scoped_lock lock(m_mutex);
    m_refusal.reset();
}

Result<void> Link::trace(const StepSink &steps, const Call &call)
{
    const std::unique_lock dialling = SP_TRY(lockWithin(m_dialling, call));
    Result<Dialled> dialled = dialAgain(steps, call);
    if (live())
        return dialled.map([](const Dialled &) {});
    return adopt(std::move(dialled)).map([](const auto &) {});
}

bool Link::isConnected() const
{
    return live() != nullptr;
}

std::string Link::describeTransport() const
{
    const std::scoped_lock lock(m_mutex);
    return m_current.whySystemSsh.empty() ? "libssh2" : "The system's ssh. " + m_current.whySystemSsh;
}

std::shared_ptr<Link> Link::apart() const
{
    return std::make_shared<Link>(m_address, m_environment, m_keyring, m_ask);
}

Result<std::unique_ptr<Program>> Link::start(const ProgramRequest &request, const Call &call)
{
    const std::shared_ptr<Connection> main = SP_TRY(connection(call));
    log::trace((request.kind == ProgramRequest::Kind::Sftp ? "Start SFTP on " : "Start a program on ")
               + m_address.text());
    Result<std::unique_ptr<Program>> program = main->start(request, call);
    // A program that has just ended keeps its place until the server has tidied up.
    if (failedWith(program, ErrorKind::Conflict) && sleepFor(50ms, call.stop))
        program = main->start(request, call);
    return failedWith(program, ErrorKind::Conflict) ? startOnSpare(request, call) : std::move(program);
}

std::shared_ptr<Tunnel> Link::tunnelTo(TunnelEnd end)
{
    return std::make_shared<LinkTunnel>(shared_from_this(), std::move(end));
}

std::shared_ptr<Connection> Link::live() const
{
    const std::scoped_lock lock(m_mutex);
    return m_current.connection && m_current.connection->check() ? m_current.connection : nullptr;
}

Result<Dialled> Link::dialAgain(const StepSink &steps, const Call &call) const
{
    const Call unhurried{.stop = call.stop};
    Result<Dialled> dialled = dial(m_address, {m_environment, *m_keyring, m_ask}, steps, unhurried);
    log::trace("Connect to " + m_address.text() + " by SSH: " + (dialled ? "logged in" : dialled.error().message));
    SP_TRY(unhurried.check());
    return dialled;
}

Result<std::shared_ptr<Connection>> Link::adopt(Result<Dialled> dialled)
{
    const std::scoped_lock lock(m_mutex);
    m_refusal = failedWith(dialled, ErrorKind::Denied) ? std::optional(dialled.error()) : std::nullopt;
    if (!dialled)
        return Failure(dialled.error());
    // The old connection is destroyed with the argument, outside the lock.
    std::swap(m_current, *dialled);
    return m_current.connection;
}

Result<std::unique_ptr<Program>> Link::startOnSpare(const ProgramRequest &request, const Call &call)
{
    const std::unique_lock lock = SP_TRY(lockWithin(m_overflowing, call));
    std::erase_if(m_spares, std::mem_fn(&std::weak_ptr<Connection>::expired));
    for (const std::weak_ptr<Connection> &spare : m_spares) {
        const std::shared_ptr<Connection> held = spare.lock();
        Result<std::unique_ptr<Program>> program =
            held && held->check() ? held->start(request, call) : noRoomForPrograms();
        if (!failedWith(program, ErrorKind::Conflict))
            return program;
    }
    if (m_spares.size() + 1 >= maxConnections)
        return noRoomForPrograms();
    const std::shared_ptr<Connection> fresh = SP_TRY(dialAgain(ignoreStep, call)).connection;
    m_spares.push_back(fresh);
    return fresh->start(request, Call{.stop = call.stop}.within(15s));
}

Links::Links(const Environment &environment, Asker ask)
    : m_environment(environment)
    , m_ask(std::move(ask))
    , m_keyring(std::make_shared<Keyring>(environment))
{}

std::shared_ptr<Link> Links::to(const Address &address)
{
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_links, [](const auto &entry) { return entry.second.expired(); });
    std::shared_ptr<Link> link = m_links[address].lock();
    if (!link)
        link = std::make_shared<Link>(address, m_environment, m_keyring, m_ask);
    m_links[address] = link;
    return link;
}

} // namespace sandpiper::ssh
