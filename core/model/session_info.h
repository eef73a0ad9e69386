#pragma once

#include "core/base/call.h"
#include "core/base/clock.h"
#include "core/model/exposure.h"

#include <array>
#include <compare>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

namespace sandpiper {

enum class SessionState {
    Running,
    Starting,
    Busy, ///< Its host is doing something to it, and takes no orders meanwhile.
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

/// In lower case, as in JSON output and filters.
[[nodiscard]] std::string_view nameOf(SessionState state);

/// What it is called to make a session in this state run: "Start", "Resume", "Wake" or "Reopen".
[[nodiscard]] std::string_view verbToRun(SessionState state);

enum class Ability {
    Start, ///< Also resumes and wakes.
    Stop,
    Pause,
    Kill,
    Archive,
    Remove,
    Purge, ///< Removes, together with data that a removal would leave behind.
    Commands,
    Terminal,
    LiveFiles,
    StoredFiles, ///< Reachable without starting or waking anything.
    Logs,
    Usage,
    Processes,
    Limits, ///< They can be changed.
    Background,
};

/// Those that change a session's state, in the order in which they are offered.
inline constexpr std::array lifecycleActions = {Ability::Start,   Ability::Pause,  Ability::Stop, Ability::Kill,
                                                Ability::Archive, Ability::Remove, Ability::Purge};

class Abilities
{
public:
    constexpr Abilities(std::initializer_list<Ability> abilities = {})
    {
        for (const Ability ability : abilities)
            m_bits |= 1U << static_cast<unsigned>(ability);
    }

    constexpr void add(Abilities more) { m_bits |= more.m_bits; }
    [[nodiscard]] constexpr bool has(Ability ability) const { return (m_bits & Abilities{ability}.m_bits) != 0; }
    bool operator==(const Abilities &) const = default;

private:
    unsigned m_bits = 0;
};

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
};

/// The terms on which a service keeps a session: any use of its sandbox resets an idle clock, and one that is left
/// idle is ended. So its live files are read only by choice, and it is measured only while someone is looking.
struct Lease
{
    std::optional<Timestamp> lastActive;
    std::optional<Timestamp> endsAt; ///< Unless it is used before then.
    std::string whyNothingStored;    ///< If it has no stored files, what to do about that.
    bool isPooled = true;            ///< It is hibernated and closed. If not, it is stopped and removed like any other.

    bool operator==(const Lease &) const = default;
};

/// Where a host's commands fall short of those on this computer.
struct CommandTraits
{
    bool exactOutput = true; ///< If not, output comes at the end and, unless a command says otherwise, as text.
    bool separateErrors = true;
    bool stoppable = true;
    bool choosesUser = false;     ///< A shell can be opened as another user.
    bool setsEnvironment = false; ///< If not, the gate has `env` do it.

    bool operator==(const CommandTraits &) const = default;
};

/// What a host says about a session. Every string in it but `host` may have been chosen by an agent.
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
    std::optional<std::uint64_t> memoryLimit;       ///< Nothing means no limit.
    std::optional<std::vector<Exposure>> exposures; ///< By its settings, worst first. Nothing if its host does not say.

    std::optional<int> exitCode;
    bool outOfMemory = false;  ///< Only if the host says so.
    std::string trouble;       ///< What else is wrong, in two or three words.
    std::string troubleDetail; ///< As its host put it.

    std::optional<int> owner; ///< The process that made it and is to remove it, if its tool says.
    std::optional<Lease> lease;
    std::string keeper;      ///< For a container that a service manages, what kind of service.
    std::string keptSession; ///< The id that the service knows it by, if that shows.

    Abilities abilities;
    CommandTraits commandTraits;
    Abilities neverOffered; ///< By its kind of host, which needs no explaining.
    std::string limitation; ///< Why the remaining abilities are missing.
    std::string blindSpot;  ///< Why the agent's commands cannot be seen, if so.
    std::string removal;    ///< What removing it destroys and what it leaves.
    std::string purge;      ///< The same for purging. Empty if that destroys no more.
    std::string stopLoss;   ///< What stopping it destroys, if that is more than its folders in memory.
    bool removedOnStop = false;
    std::vector<std::string> memoryFolders; ///< Their files are lost when it stops.
    std::string suppliedFolder;    ///< The folder of its host that is its work directory, if the user supplied one.
    bool hasSuppliedFiles = false; ///< Some or all of its work directory is a folder of the user's.

    [[nodiscard]] SessionKey key() const { return {host, id}; }

    [[nodiscard]] bool isPooled() const { return lease && lease->isPooled; }

    /// The stage, or else the state.
    [[nodiscard]] std::string stateInWords() const { return stage.empty() ? std::string(nameOf(state)) : stage; }

    /// "HOST/NAME", printable.
    [[nodiscard]] std::string address() const;

    /// Whether it has the ability and is in a state to use it.
    [[nodiscard]] bool isAbleTo(Ability ability) const;

    /// The same, and if not, why. The wording is too slow for a pass over a whole fleet.
    [[nodiscard]] Result<void> can(Ability ability) const;

    /// The worst way out to its host that a sandbox has. Null if none is known.
    [[nodiscard]] const Exposure *danger() const;

    /// How it ended, in words: "Out of memory", "Killed", "Exited (0)". Empty if it has not, or nobody knows.
    [[nodiscard]] std::string exitReason() const;

    bool operator==(const SessionInfo &) const = default;
};

/// "Exited (2)", or the signal that an exit code above 128 stands for.
[[nodiscard]] std::string describeExit(int code);

} // namespace sandpiper
