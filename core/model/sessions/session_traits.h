#pragma once

#include <array>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sandpiper {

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
    Limits, ///< The session's limits can be changed.
    Background,
    Network, ///< What the session may connect to can be changed.
    Ports,
    Signals,     ///< Its processes can be ended one by one.
    CutNetwork,  ///< Its network can be taken away while it runs, and given back.
    MountVolume, ///< A helper can be started that gives it StoredFiles for a while.
};

/// The abilities that change a session's state, in the order in which they are offered.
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

    [[nodiscard]] static constexpr Abilities all()
    {
        Abilities every;
        every.m_bits = ~0U;
        return every;
    }

    constexpr void add(Abilities more) { m_bits |= more.m_bits; }
    [[nodiscard]] constexpr bool has(Ability ability) const { return (m_bits & Abilities{ability}.m_bits) != 0; }
    bool operator==(const Abilities &) const = default;

private:
    unsigned m_bits = 0;
};

/// Describes how a host's commands differ from those on this computer.
struct CommandTraits
{
    bool exactOutput = true; ///< If not, output comes at the end and, unless a command says otherwise, as text.
    bool separateErrors = true;
    bool stoppable = true;
    bool choosesUser = false;             ///< A shell can be opened as another user.
    bool setsEnvironment = false;         ///< If not, the gate has `env` do it.
    std::optional<size_t> maxOutputBytes; ///< The host cuts a command's output after this many bytes.

    bool operator==(const CommandTraits &) const = default;
};

/// What one lifecycle action is called on a session, and what it does there.
struct ActionTraits
{
    std::string verb;
    std::string consequence = "No file is deleted.";
    bool needsConsent = false; ///< Something may be lost, so the user is asked first.
    bool needsSlot = false;    ///< The action takes one of the host's limited slots, if only for a moment.
    bool isInMenus = true;     ///< If not, the action is offered only as an option of another one.

    bool operator==(const ActionTraits &) const = default;
};

/// Describes how a session behaves, as its back end declares. Code above the back ends reads these traits, and never
/// asks which kind of host a session is on.
struct SessionTraits
{
    CommandTraits commands;

    bool useResetsIdleTimer = false;   ///< Live files are then read only when the user chooses to.
    bool closesWhenIdle = false;       ///< The host ends the session at `IdleTimer::endsAt`.
    bool expires = false;              ///< It ends then even if it is in use.
    bool hasController = false;        ///< Each action is asked of a controller on the host, which carries it out.
    bool isMeasuredOnDemand = false;   ///< Usage is measured only while someone is looking at the session.
    bool hasOnlyLiveFiles = false;     ///< No setting of the host would make stored files available.
    bool storedFilesWritable = true;   ///< If not, every write goes to the live files.
    bool hasOwnClock = false;          ///< The session's times move a little whenever the host's clock is read again.
    bool removedOnStop = false;        ///< Set by describeRemovalOnStop().
    bool removalLeavesVolumes = false; ///< Purging deletes those volumes too.
    bool isRecord = false; ///< The session is gone or out of reach, and this is what Sandpiper has kept of it.
    bool showsUsersGitFolder = false; ///< Its .git is the user's and not the sandbox's, so a restore leaves it alone.

    std::string blindSpot;        ///< Why the agent's commands cannot be seen. Empty if they can.
    std::string activityCaveat;   ///< What the host's reports of commands leave out, if that is unusual.
    std::string isolationAdvice;  ///< Where to check the isolation, if this host does not report it.
    std::string agentTokenAdvice; ///< Which token an agent should be given, if the host has several.
    std::string fateWhenPaused;   ///< What its service does once its container has been paused through the engine.
    std::string fateWhenResumed;

    [[nodiscard]] const ActionTraits &action(Ability action) const { return m_actions.at(static_cast<size_t>(action)); }
    [[nodiscard]] ActionTraits &action(Ability action) { return m_actions.at(static_cast<size_t>(action)); }

    /// Sets what stopping and killing do to the session's files.
    void describeStopping(const std::string &consequence, bool losesWork);

    /// Describes stopping for a session that loses only the files in `memoryFolders`.
    void describeStopping(const std::vector<std::string> &memoryFolders, const std::string &workDir);

    /// Sets what removing does. Purging does the same unless it is described separately.
    void describeRemoval(const std::string &consequence);

    /// Makes stopping a removal. Call this after describeRemoval().
    void describeRemovalOnStop();

    /// Sets the reason why these abilities are missing. The first reason that is given for an ability counts.
    void explainMissing(Abilities missing, std::string reason);

    /// Returns why an ability is missing, or an empty string if the back end gave no reason.
    [[nodiscard]] std::string whyMissing(Ability ability) const;

    bool operator==(const SessionTraits &) const = default;

private:
    /// In the order of the enumerators of Ability.
    std::array<ActionTraits, lifecycleActions.size()> m_actions = {{
        {"Start"},
        {"Stop", "Its files are kept."},
        {"Pause"},
        {"Kill", "Its programs are ended with no chance to save. Its files are kept.", true},
        {"Archive"},
        {"Remove", "Its files are deleted.", true},
        {"Purge", "Its files are deleted.", true, false, false},
    }};
    std::vector<std::pair<Abilities, std::string>> m_reasons;
};

/// Traits that copies of a SessionInfo share, so that copying a row of the table copies none of their sentences.
class SharedTraits
{
public:
    SharedTraits();
    SharedTraits(SessionTraits traits); // Implicit, so that a back end can assign the traits that it has filled in.

    const SessionTraits *operator->() const { return m_traits.get(); }
    const SessionTraits &operator*() const { return *m_traits; }
    bool operator==(const SharedTraits &other) const;

private:
    std::shared_ptr<const SessionTraits> m_traits;
};

} // namespace sandpiper
