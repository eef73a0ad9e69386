#pragma once

#include "core/observer/sighting.h"
#include "core/store/program_log.h"

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

namespace sandpiper::observer {

/// What tells an agent's own programs from the commands that it runs.
struct AgentSigns
{
    std::set<std::string> programs;
    std::vector<std::string> ownScripts; ///< A script that begins with one of these is the agent's own business.
};

/// Sorts a sandbox's programs into commands and the programs below them.
///
/// A job's first program is a command. So is each program that a terminal's shell or its main program starts, and each
/// script that a known agent hands to a shell. Everything else belongs to the nearest command above it.
class ProgramTree
{
public:
    /// Further commands count as programs of whatever started them, so that no agent can flood the events.
    static constexpr int maxCommandsInAMinute = 600;

    struct Changes
    {
        std::vector<ActivityEvent> commands;
        std::vector<ProgramReport> programs;
    };

    /// The programs of a job that has no token belong to the event with the key `strayKey`.
    ProgramTree(SessionInfo session, AgentSigns signs, std::string strayKey = {});
    ~ProgramTree();

    void take(const ProgramStart &start);
    void take(const ProgramEnd &end);

    /// Returns what has changed since the last call to markStored(), parents first.
    [[nodiscard]] Changes changes() const;
    [[nodiscard]] size_t changeCount() const { return m_changed.size(); }
    void markStored();

private:
    struct Node;
    using SharedNode = std::shared_ptr<Node>;

    void learnSecrets(const ProgramStart &start);
    [[nodiscard]] std::string withoutSecretsOf(const Job &job, std::string text) const;
    [[nodiscard]] SharedNode rootOf(const ProgramStart &start);
    [[nodiscard]] SharedNode childOf(SharedNode parent, const ProgramStart &start, const std::string &line);
    [[nodiscard]] bool becomesCommand(const Node &parent, const ProgramStart &start);
    void assignRole(const SharedNode &node, const ProgramStart &start, bool isTypedIntoShell);

    SessionInfo m_session;
    AgentSigns m_signs;
    std::string m_strayKey;
    std::unordered_map<std::int64_t, SharedNode> m_nodes; ///< By serial.
    std::deque<std::int64_t> m_ended;
    std::map<std::weak_ptr<const Job>, SharedNode, std::owner_less<>> m_roots;
    std::map<std::int64_t, SharedNode> m_changed;
    std::deque<std::string> m_secrets;
    Timestamp m_minuteEnds;
    int m_commandsThisMinute = 0;
};

/// Returns the journal's key for the command or terminal that has this token.
[[nodiscard]] std::string keyOfJob(const std::string &token);

} // namespace sandpiper::observer
