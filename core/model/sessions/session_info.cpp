#include "core/model/sessions/session_info.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

std::string_view lackInWords(Ability ability)
{
    switch (ability) {
    case Ability::Start:
        return "cannot be started";
    case Ability::Stop:
        return "cannot be stopped";
    case Ability::Kill:
        return "cannot be killed";
    case Ability::Pause:
        return "cannot be paused";
    case Ability::Archive:
        return "cannot be archived";
    case Ability::Remove:
    case Ability::Purge:
        return "cannot be removed from here";
    case Ability::Commands:
        return "cannot run commands";
    case Ability::Background:
        return "cannot keep commands in the background";
    case Ability::Terminal:
        return "has no terminal";
    case Ability::LiveFiles:
    case Ability::StoredFiles:
        return "has no files to show";
    case Ability::Limits:
        return "has no limits that can be changed";
    case Ability::Network:
        return "has no gateway, so Sandpiper cannot change what it may reach";
    case Ability::Ports:
        return "has no ports that Sandpiper can forward";
    case Ability::Logs:
        return "has no logs";
    case Ability::Signals:
        return "has no processes that Sandpiper can end";
    case Ability::CutNetwork:
        return "has no network that Sandpiper can cut";
    case Ability::MountVolume:
        return "is not a stopped pod with a volume";
    case Ability::Usage:
    case Ability::Processes:
        break;
    }
    return "cannot be measured";
}

bool stateAllows(SessionState state, Ability ability)
{
    using enum SessionState;
    switch (ability) {
    case Ability::Start:
        return state == Created || state == Stopped || state == Paused || state == Hibernated || state == Archived
               || state == Closed;
    case Ability::Stop:
    case Ability::Kill:
        return state == Running || state == Paused || state == Starting;
    case Ability::Archive:
    case Ability::MountVolume:
        return state == Stopped;
    case Ability::Usage:
    case Ability::Processes:
        return state == Running || state == Paused;
    case Ability::Limits:
    case Ability::Network:
    case Ability::CutNetwork:
        return state == Running || state == Paused || state == Stopped || state == Created;
    case Ability::Remove:
        return state != Closed;
    case Ability::Purge:
    case Ability::StoredFiles:
    case Ability::Logs:
        return true;
    default:
        return state == Running;
    }
}

} // namespace

std::string_view nameOf(SessionState state)
{
    switch (state) {
    case SessionState::Running:
        return "running";
    case SessionState::Starting:
        return "starting";
    case SessionState::Busy:
        return "busy";
    case SessionState::Archived:
        return "archived";
    case SessionState::Paused:
        return "paused";
    case SessionState::Hibernated:
        return "hibernated";
    case SessionState::Created:
        return "created";
    case SessionState::Stopped:
        return "stopped";
    case SessionState::Closed:
        return "closed";
    case SessionState::Removing:
        return "removing";
    case SessionState::Folder:
        return "folder";
    case SessionState::Unknown:
        break;
    }
    return "unknown";
}

SessionAddress SessionAddress::parse(const std::string &text)
{
    const size_t slash = text.find('/');
    return {text.substr(0, slash), slash == std::string::npos ? "" : text.substr(slash + 1)};
}

bool JoinedContainer::operator==(const JoinedContainer &other) const
{
    return lends == other.lends && (info == other.info || (info && other.info && *info == *other.info));
}

std::string SessionInfo::address() const
{
    return host + "/" + printable(name);
}

bool SessionInfo::isAbleTo(Ability ability) const
{
    return abilities.has(ability) && stateAllows(state, ability);
}

Result<void> SessionInfo::can(Ability ability) const
{
    if (!abilities.has(ability))
        return fail(ErrorKind::Unsupported, fmt::format("{} {}.", printable(name), lackInWords(ability)), {},
                    traits->whyMissing(ability));
    if (stateAllows(state, ability))
        return {};

    using enum Ability;
    std::string remedy;
    if (ability == Archive && stateAllows(state, Stop))
        remedy = "Stop it first.";
    else if (!Abilities{Stop, Kill, Pause, Archive, Remove}.has(ability) && abilities.has(Start)
             && stateAllows(state, Start))
        remedy = fmt::format("{} it first.", actionName(Start, *this));
    return fail(
        ErrorKind::Conflict,
        fmt::format("{} is {}.", printable(name), state == SessionState::Created ? "not started" : stateInWords()), {},
        remedy);
}

const Exposure *SessionInfo::danger() const
{
    return exposures && !exposures->empty() && exposures->front().isDangerous() ? &exposures->front() : nullptr;
}

std::string SessionInfo::exitReason() const
{
    if (state != SessionState::Stopped || !exitCode)
        return {};
    return outOfMemory ? "Out of memory" : describeExit(*exitCode);
}

std::string actionName(Ability action, const SessionInfo &session)
{
    if (action == Ability::Start && session.state == SessionState::Paused)
        return "Resume";
    if (action == Ability::Start && session.state == SessionState::Hibernated)
        return "Wake";
    if (action == Ability::Start && session.state == SessionState::Closed)
        return "Reopen";
    return session.traits->action(action).verb;
}

std::string consequenceOf(Ability action, const SessionInfo &session)
{
    if (std::string loss = destructionBy(action, session); !loss.empty())
        return loss;
    return actionName(action, session) + ". " + session.traits->action(action).consequence;
}

std::string destructionBy(Ability action, const SessionInfo &session)
{
    std::vector<std::string> sentences;
    if (!session.manager.empty()) {
        const std::string &id = session.serviceSessionId;
        sentences.push_back(fmt::format("{} manages this container{}, and is not told about changes made here. It is "
                                        "better to make them through the service.",
                                        session.manager, id.empty() ? "" : " as its session " + printable(id)));
    }
    if ((action == Ability::Remove || action == Ability::Purge) && session.isAbleTo(Ability::Kill))
        sentences.emplace_back("It is killed first.");
    if (const ActionTraits &traits = session.traits->action(action); traits.needsConsent)
        sentences.push_back(traits.consequence);
    return joined(sentences, " ");
}

std::string describeExit(int code)
{
    // Linux's numbers, whatever system this runs on: they are the sandbox's.
    switch (code - 128) {
    case 2:
        return "Interrupted";
    case 6:
        return "Aborted";
    case 9:
        return "Killed";
    case 11:
        return "Crashed";
    case 15:
        return "Terminated";
    default:
        return fmt::format("Exited ({})", code);
    }
}

bool isFailedExit(int code)
{
    return std::ranges::count(std::array{0, 129, 130, 131, 137, 143}, code) == 0;
}

std::string mountedObserverFolder(const std::string &observerFolder)
{
    return observerFolder + "/mounted";
}

} // namespace sandpiper
