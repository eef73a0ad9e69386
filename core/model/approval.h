#pragma once

#include "core/base/call.h"
#include "core/base/clock.h"

#include <vector>

namespace sandpiper {

/// Except for Project, whatever lasts longer than one call holds for that call's session only.
enum class Answer {
    Once,
    Always, ///< This very path, command or place.
    Deny,
    Edits,   ///< Every write and edit in the workspace.
    Prefix,  ///< Commands that start with certain words.
    Project, ///< Connections to this place, from every sandbox of the project that would ask.
};

/// Returns "once", "always", "deny", "edits", "prefix" or "project".
[[nodiscard]] std::string_view nameOf(Answer answer);
[[nodiscard]] std::optional<Answer> answerNamed(std::string_view name);

/// An answer, with the words that go with it.
struct ApprovalReply
{
    static constexpr size_t maxTextBytes = 1000;

    /// Implicit, because most answers need no words.
    ApprovalReply(Answer given, std::string words = {})
        : answer(given)
        , text(std::move(words))
    {}

    Answer answer;
    std::string text; ///< The prefix, or the reason for a denial, which the agent is told.
};

/// An agent's call that waits for a person. Its target is the agent's own text.
struct Approval
{
    /// The operation of a connection that waits at a gateway. Its target is an entry for an allowlist.
    static constexpr std::string_view connect = "connect";

    std::string id;
    std::string host;
    std::string session;
    std::string operation;
    std::string target; ///< Whole and not masked: what is allowed must be what was read.
    std::string reason;
    Timestamp askedAt;
    Timestamp expiresAt;
    std::string preview;      ///< The start of what would be written, or a command's variables.
    std::string workspace;    ///< The work directory, if this is a write or an edit inside it.
    std::string prefix;       ///< For a command, a fitting start to allow others by.
    std::string project;      ///< For a connection, the folder that an answer for the project would apply to.
    bool waitsAtHost = false; ///< Otherwise it waits on this computer.

    bool operator==(const Approval &) const = default;
};

/// An answer that lasts: what one session may do from now on without asking.
struct Grant
{
    std::string id;
    std::string host;
    std::string session;
    Answer scope = Answer::Always;
    std::string operation;
    std::string target;    ///< A path or a command, the workspace, or the prefix.
    std::string rule;      ///< The pattern of the rule that had asked. Empty for a default.
    bool isAtHost = false; ///< Otherwise it is kept on this computer.
};

class Approvals
{
public:
    virtual ~Approvals() = default;

    /// Returns the calls that wait for approval, oldest first.
    [[nodiscard]] virtual Result<std::vector<Approval>> waiting(const Call &call) = 0;

    /// Answers a call. Fails as NotFound if it was already answered, has timed out or was withdrawn.
    [[nodiscard]] virtual Result<void> answer(const std::string &id, const ApprovalReply &reply, const Call &call) = 0;

    [[nodiscard]] virtual Result<std::vector<Grant>> grants(const Call &call) = 0;
    [[nodiscard]] virtual Result<void> revoke(const std::string &id, const Call &call) = 0;
};

/// Returns an answer as the journal words it, such as "Allow once". `workspace` is the one that Edits would cover.
[[nodiscard]] std::string describe(const ApprovalReply &reply, const std::string &workspace);
/// Returns the ActivityEvent::likeness of every answer in a service's session.
[[nodiscard]] std::string likenessOfAnswerIn(const std::string &session);

[[nodiscard]] Failure noLongerWaiting();
[[nodiscard]] Failure noSuchGrant();

} // namespace sandpiper
