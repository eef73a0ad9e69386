#pragma once

#include "core/base/call.h"
#include "core/base/clock.h"
#include "core/model/sessions/exposure.h"
#include "core/model/sessions/session_traits.h"

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sandpiper {

enum class SessionState {
    Running,
    Starting,
    Busy, ///< The host is working on it, and accepts no actions meanwhile.
    Paused,
    Hibernated,
    Created, ///< Never started.
    Stopped,
    Archived, ///< Stopped, with its files moved to slower storage.
    Closed,   ///< Its service has let it go. Only its stored workspace is left.
    Removing,
    Folder, ///< Files only: there is nothing to run.
    Unknown,
};

/// Returns the state's name in lower case, as in JSON output and filters.
[[nodiscard]] std::string_view nameOf(SessionState state);

struct SessionKey
{
    std::string host;
    std::string id;

    auto operator<=>(const SessionKey &) const = default;
};

/// HOST/SESSION as someone types it.
struct SessionAddress
{
    std::string host;
    std::string nameOrId; ///< Empty if only a host was given.

    [[nodiscard]] static SessionAddress parse(const std::string &text);

    bool operator==(const SessionAddress &) const = default;
};

/// When a session was last used, for a host that keeps track of that.
struct IdleTimer
{
    std::optional<Timestamp> lastActive;
    std::optional<Timestamp> endsAt; ///< The host closes the session then, unless it is used first.

    bool operator==(const IdleTimer &) const = default;
};

struct SessionInfo;

/// The container that runs a service's session, where its engine is a host too.
struct JoinedContainer
{
    std::shared_ptr<const SessionInfo> info; ///< Null if none is known.
    Abilities lends;                         ///< What goes through the engine and not through the service.

    bool operator==(const JoinedContainer &other) const;
};

/// Describes a session as its host reports it. Every string in it but `host` may have been chosen by an agent.
struct SessionInfo
{
    std::string host;
    std::string id;
    std::string name;
    SessionState state = SessionState::Unknown;
    std::string stage; ///< In two or three words, if they say more than the state: "pulling snapshot".
    std::string tool;  ///< Who started it. Empty if it is not recognised as an agent sandbox.
    std::string runtime;
    std::string tenant;
    std::string workDir = "/";
    bool isolated = true;
    std::optional<Timestamp> createdAt;
    std::optional<Timestamp> stateSince;
    std::optional<std::uint64_t> memoryLimit;       ///< If nullopt, there is no limit.
    std::optional<std::vector<Exposure>> exposures; ///< Worst first; nullopt if the host does not say.

    std::optional<int> exitCode;
    bool outOfMemory = false;  ///< Only if the host says so.
    std::string trouble;       ///< What else is wrong, in two or three words.
    std::string troubleDetail; ///< As its host put it.

    std::optional<int> owner; ///< The process that made it and is to remove it, if its tool says.
    IdleTimer idleTimer;
    std::string manager; ///< For a container that a service manages, the kind of service.
    std::string
        serviceSessionId;       ///< A service's session and the container that runs it both have the session's id here.
    bool isContainer = false;   ///< Its id is an engine's, and so the same through every host that reaches that engine.
    bool isSandboxDown = false; ///< Its service counts it as running, but its sandbox does not run.
    bool isNetworkCut = false;  ///< It is a container that has been disconnected from its networks.
    JoinedContainer container;

    Abilities abilities;
    SharedTraits traits;
    std::string suppliedFolder;    ///< The folder of its host that is its work directory, if the user supplied one.
    bool hasSuppliedFiles = false; ///< Some or all of its work directory is a folder of the user's.
    std::string workDirOnHost;     ///< Where its host has its work directory, if that is a plain folder there.
    std::string homeOnHost;        ///< Where its home folder is, if that is among Sandpiper's data on this computer.
    std::string observerFolder;    ///< In Sandpiper's data. Empty unless its programs can be observed.

    [[nodiscard]] SessionKey key() const { return {host, id}; }

    /// Returns the stage, or else the state.
    [[nodiscard]] std::string stateInWords() const { return stage.empty() ? std::string(nameOf(state)) : stage; }

    /// Returns "HOST/NAME", printable.
    [[nodiscard]] std::string address() const;

    /// Returns whether the session has the ability and is in a state to use it.
    [[nodiscard]] bool isAbleTo(Ability ability) const;

    /// Works like isAbleTo(), but fails with the reason. That is too slow to call for every session of a fleet.
    [[nodiscard]] Result<void> can(Ability ability) const;

    /// Returns the sandbox's worst exposure that gives a way out to its host, or null if none is known.
    [[nodiscard]] const Exposure *danger() const;

    /// Returns how the session ended: "Out of memory", "Killed", "Exited (0)". The text is empty if it has not ended,
    /// or the cause is unknown.
    [[nodiscard]] std::string exitReason() const;

    bool operator==(const SessionInfo &) const = default;
};

/// Returns what a lifecycle action is called for this session: "Start", but "Resume" for one that is paused.
[[nodiscard]] std::string actionName(Ability action, const SessionInfo &session);

/// Returns what an action would do, whether or not it destroys anything.
[[nodiscard]] std::string consequenceOf(Ability action, const SessionInfo &session);

/// Returns the warning that the user must confirm before an action, or an empty string if it needs no consent.
[[nodiscard]] std::string destructionBy(Ability action, const SessionInfo &session);

/// Returns "Exited (2)", or the signal that an exit code above 128 stands for.
[[nodiscard]] std::string describeExit(int code);
/// Returns whether an exit code is neither success nor one of the signals by which someone stops a program.
[[nodiscard]] bool isFailedExit(int code);

/// How long the helper of Ability::MountVolume lasts.
constexpr Milliseconds volumeReaderLifetime = 15min;

/// Where a sandbox finds its observer.
constexpr const char *observerMountPoint = "/.sandpiper-observer";
/// Returns the part of an observer's folder that the sandbox mounts, read-only.
[[nodiscard]] std::string mountedObserverFolder(const std::string &observerFolder);

} // namespace sandpiper
