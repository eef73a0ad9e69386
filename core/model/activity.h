#pragma once

#include "core/model/sessions/session_info.h"

#include <array>

namespace sandpiper {

// The journal stores these four enumerations by number: add to their ends only.

enum class ActivityKind {
    Lifecycle,
    Command,
    Action,     ///< Something else that the operator did: a stop, an upload, a terminal.
    Gap,        ///< A time when nobody was watching the host.
    Connection, ///< One that the session asked its gateway for.
    Decision,   ///< What the rules made of an agent's call. The summary is the operation and its target.
    Process,    ///< A program that a command started.
    Prompt,     ///< What an agent was asked.
    Reply,      ///< What an agent answered.
};

enum class Actor {
    Host,
    Agent, ///< Anyone who did not go through this user's Sandpiper, or a colleague's.
    Operator,
    Internal, ///< Sandpiper's own helper commands and health checks. Kept only to be told apart, and never shown.
};

enum class Phase {
    Over,    ///< A moment, or something whose end time is not known.
    Running, ///< Has begun; a later report with the same `runId` ends it.
    Ended,   ///< In a report: this has just ended, at `at`. The journal works out the duration.
};

/// Says how an event is known, and so how far it can be trusted.
enum class ActivitySource {
    Host,     ///< The host reported it, or it was done through Sandpiper.
    Observed, ///< The kernel reported it.
    Gateway,
    Sampled,  ///< It was in the list of processes when Sandpiper looked.
    AgentLog, ///< The agent's own transcript says so.
};

inline constexpr std::array activitySources = {ActivitySource::Observed, ActivitySource::Gateway, ActivitySource::Host,
                                               ActivitySource::Sampled, ActivitySource::AgentLog};

struct TokenCounts
{
    std::int64_t input = 0;
    std::int64_t output = 0;

    bool operator==(const TokenCounts &) const = default;
};

struct ActivityEvent
{
    Timestamp at = now();
    std::string host;
    std::string sessionId; ///< Empty for the host as a whole.
    std::string sessionName;
    ActivityKind kind = ActivityKind::Lifecycle;
    Actor actor = Actor::Host;
    Phase phase = Phase::Over;
    std::string summary; ///< For a command, its command line; empty if the host did not say.
    std::string problem; ///< Why it failed, if it did.
    std::optional<int> exitCode;
    std::optional<Milliseconds> duration;
    ActivitySource source = ActivitySource::Host;
    std::string folder;          ///< Where a command or a program started, if that is known.
    std::string output;          ///< The end of what a command printed.
    std::string decision;        ///< How the rules or a person decided about the call, if they did.
    TokenCounts tokens;          ///< For a prompt, what the agent says that its turn used.
    bool startsCommands = false; ///< It is an agent or a shell, whose commands have entries of their own.
    bool isFolded = false;       ///< Another entry tells of it too, so it is listed only on request.
    bool endsCommands = false;   ///< In a report: the session stopped here, so nothing in it runs any more.
    bool outOfMemory = false;    ///< In a report: a process was killed for lack of memory.

    // Reports that share either of these on one host describe the same event, whichever process saw it.
    std::string key;
    std::string runId;
    std::string logKey;    ///< Names an entry of an agent's transcript, which may be merged into an observed command.
    std::string parentKey; ///< In a report: the key of the command that started this one.

    // These two are for reports from a host that numbers its events but does not say who caused them.
    std::string likeness; ///< It is ours if a run whose id is "LIKENESS/…" began about then and is not yet matched.
    std::vector<std::string> unlessKnown; ///< It is dropped if an event with one of these keys is on record.

    // These three are for a team's record.
    std::string operatorName; ///< Who did it, according to the team's recorder.
    std::string origin;       ///< Tells an entry from others in every journal, where no run or key does.
    bool isOwn = false;       ///< It was done through this user's Sandpiper.

    // Set by the journal.
    std::int64_t id = 0;
    std::int64_t revision = 0;
    std::int64_t parent = 0;        ///< The id of the command or program that started it, or zero.
    std::int64_t programs = 0;      ///< How many programs were started below it.
    std::int64_t changedFiles = 0;  ///< How many files changed while it ran. Only searches fill this in.
    bool areChangesGuessed = false; ///< Some of those may have changed during a command before or after it.

    /// Returns the summary, or a placeholder if there is none.
    [[nodiscard]] std::string description() const;

    /// Returns the operator's name if it is known, or else the name of the actor.
    [[nodiscard]] std::string actorName() const;

    /// Returns "exit 0", "running", the problem, or an empty string.
    [[nodiscard]] std::string outcome() const;

    [[nodiscard]] bool hasFailed() const;

    /// Returns when it ended. That is the end of time while it runs, and its start if its end is unknown.
    [[nodiscard]] Timestamp end() const;
    /// Returns whether a gateway or the rules turned it down.
    [[nodiscard]] bool wasRefused() const;

    /// Returns where a connection was to go, as HOST:PORT. Returns an empty string for any other event.
    [[nodiscard]] std::string destination() const;

    bool operator==(const ActivityEvent &) const = default;
};

// The journal stores these words, and entries are recognised by them. They are part of its format, and never change.
constexpr std::string_view removedSummary = "Removed";          ///< The last event in a session's life.
constexpr std::string_view exportedSummary = "Export its work"; ///< An export that held a session's files.
constexpr std::string_view closedOutcome = "closed";            ///< The user closed a terminal, which is no failure.
constexpr std::string_view refusedPrefix = "Refused";           ///< Begins the problem of a refused connection.
constexpr std::string_view connectionPrefix = "Connect to ";    ///< Begins the summary of a connection.
constexpr std::string_view policyChangePrefix = "Change the policy: ";
constexpr std::string_view policyDriftPrefix = "The policy is not as intended: ";
constexpr std::string_view policyAcceptedPrefix = "Accept the policy as it is: ";
constexpr std::string_view restartedSummary =
    "The service seems to have restarted: it came back without any of its sessions";
constexpr std::string_view memoryKillSummary = "A process was killed: out of memory";

/// Begins the problem of a denied call. pydantic-ai-backend also keeps a model from retrying what begins this way.
constexpr std::string_view deniedPrefix = "Permission denied";

/// Returns an event of `session`, happening now.
[[nodiscard]] ActivityEvent activityOf(const SessionInfo &session, ActivityKind kind, Actor actor, std::string summary);

/// Returns the command inside the script with which Sandpiper gets exact output from sandboxd, or else the line as it
/// is. An agent could imitate that script, so this is only for an operator's commands.
[[nodiscard]] std::string withoutOutputScript(const std::string &line);

[[nodiscard]] std::string_view nameOf(ActivityKind kind);
[[nodiscard]] std::string_view nameOf(Actor actor);
[[nodiscard]] std::string_view nameOf(ActivitySource source);

} // namespace sandpiper
