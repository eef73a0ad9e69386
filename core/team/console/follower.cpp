#include "core/team/console/follower.h"

#include "core/base/log.h"
#include "core/monitor/recorder_folder.h"

namespace sandpiper::team {
namespace {

constexpr Milliseconds firstReconnect = 250ms;
constexpr Milliseconds slowestReconnect = 5s;
constexpr Milliseconds reconnectAfterRefusal = 5min;

Result<Descriptor> tryLockFollowing(const Fleet &fleet)
{
    return lockFollowing(fleet.folders(), Call().within(0ms));
}

/// Makes one connection, and leaves its outcome in the journal for every process to show. `token` is fetched if empty.
Result<void> runErrand(Fleet &fleet, const Membership &membership, std::string &token, const Dialer &dial,
                       Errand errand, const Call &call)
{
    bool wasWelcomed = false;
    const auto converse = [&]() -> Result<void> {
        Destination destination = SP_TRY(membership.destination(fleet.environment()));
        if (token.empty())
            token = SP_TRY(membership.fetchToken(fleet, call));
        destination.token = token;
        Greeting greeting = SP_TRY(Greeting::from(destination, dial, fleet.journal(), call));
        wasWelcomed = true;
        return Conversation(fleet, membership, std::move(greeting), std::move(errand)).run(call);
    };
    Result<void> outcome = converse();
    const bool isLost = !outcome && !call.stop.stop_requested() && (!wasWelcomed || call.check());
    ignoreFailure(FetchedRecord(fleet.journal()).noteProblem(isLost ? outcome.error().text() : ""));
    return outcome;
}

} // namespace

std::optional<LinkStatus> linkStatus(Fleet &fleet)
{
    const auto read = [&fleet]() -> Result<std::optional<LinkStatus>> {
        const std::optional<Membership> membership = SP_TRY(Membership::load(fleet.folders()));
        if (!membership)
            return std::nullopt;
        LinkStatus status = SP_TRY(FetchedRecord(fleet.journal()).status());
        status.url = membership->config.url;
        status.unreported = SP_TRY(Outbox(fleet.journal(), membership->joinedAt).size());
        return status;
    };
    const Result<std::optional<LinkStatus>> status = read();
    return status ? *status : LinkStatus{.state = LinkStatus::Lost, .problem = status.error().text()};
}

Follower::Follower(Fleet &fleet, Role role, Hooks hooks)
    : m_fleet(fleet)
    , m_role(role)
    , m_hooks(std::move(hooks))
    , m_thread(std::bind_front(&Follower::run, this))
{}

void Follower::reconnect()
{
    m_isHurried = true;
    m_sleep.interrupt();
}

std::optional<Membership> Follower::membershipToFollow() const
{
    std::optional<Membership> membership = Membership::load(m_fleet.folders()).value_or(std::nullopt);
    const bool yields = membership && m_role == Role::Recorder && RecorderFolder(m_fleet.folders().data).isWindowOpen();
    // Until the hosts have been read, none could be matched.
    return yields || m_fleet.members().empty() ? std::nullopt : membership;
}

void Follower::run(const std::stop_token &stop)
{
    std::optional<Membership> tried;
    Milliseconds pause = firstReconnect;
    Deadline nextTry;
    do {
        const std::optional<Membership> membership = membershipToFollow();
        if (std::exchange(tried, membership) != membership || m_isHurried.exchange(false)) {
            m_token.clear();
            nextTry = {};
        }
        if (membership)
            ignoreFailure(HostMatcher::notePlaces(m_fleet));
        if (const Deadline began = Deadline::clock::now(); membership && began >= nextTry) {
            const Result<void> ended = follow(*membership, {stop});
            pause = ended || Deadline::clock::now() - began > slowestReconnect ? firstReconnect
                                                                               : std::min(2 * pause, slowestReconnect);
            nextTry = Deadline::clock::now() + (failedWith(ended, ErrorKind::Denied) ? reconnectAfterRefusal : pause);
            if (failedWith(ended, ErrorKind::Denied))
                m_token.clear();
        }
        tellStatus();
    } while (m_sleep.sleep(tried ? 250ms : 2s, stop));
}

Result<void> Follower::follow(const Membership &membership, const Call &call)
{
    const Result<Descriptor> lock = tryLockFollowing(m_fleet);
    if (!lock)
        return {};
    const auto goesOn = [&] {
        tellStatus();
        thinUsage();
        return membershipToFollow() == membership;
    };
    return runErrand(m_fleet, membership, m_token, m_hooks.dial, {.goesOn = goesOn, .stored = m_hooks.stored}, call);
}

void Follower::tellStatus()
{
    if (!m_hooks.statusChanged)
        return;
    if (const std::optional<LinkStatus> status = linkStatus(m_fleet); std::exchange(m_status, status) != status)
        m_hooks.statusChanged(status);
}

/// Usage is fetched even while the personal recorder, which would thin it, is turned off.
void Follower::thinUsage()
{
    if (m_role == Role::Recorder || Deadline::clock::now() < m_nextThinning)
        return;
    m_nextThinning = Deadline::clock::now() + 1h;
    if (!RecorderFolder(m_fleet.folders().data).status())
        ignoreFailure(UsageHistory(m_fleet.journal()).thin(now()));
}

Result<void> synchronise(Fleet &fleet, const Call &call)
{
    const std::optional<Membership> membership = SP_TRY(Membership::load(fleet.folders()));
    while (membership) {
        if (const Result<Descriptor> lock = tryLockFollowing(fleet)) {
            std::string token;
            return runErrand(fleet, *membership, token, dialWithCurl, {}, call);
        }
        const LinkStatus status = linkStatus(fleet).value_or(LinkStatus());
        if (status.state == LinkStatus::Lost)
            return fail(ErrorKind::Unreachable, status.problem);
        if (status.state == LinkStatus::Live && status.unreported == 0)
            break;
        SP_TRY(call.check());
        sleepFor(50ms, call.stop);
    }
    return {};
}

void reportUnlessFollowed(Fleet &fleet, Timestamp since, const Call &call)
{
    const std::optional<Membership> membership = Membership::load(fleet.folders()).value_or(std::nullopt);
    if (!membership)
        return;
    std::set<std::string> hosts =
        Outbox(fleet.journal(), membership->joinedAt).hostsUsedSince(since).value_or(std::set<std::string>());
    hosts.erase(std::string(localHostName));
    if (hosts.empty() || !HostMatcher::notePlaces(fleet))
        return;
    const LinkStatus status = linkStatus(fleet).value_or(LinkStatus());
    if (status.state == LinkStatus::Lost && status.triedAt > now() - 30s)
        return;
    std::string token;
    if (const Result<Descriptor> lock = tryLockFollowing(fleet))
        ignoreFailure(runErrand(fleet, *membership, token, dialWithCurl, {.onlyReportsOn = hosts}, call));
}

} // namespace sandpiper::team
