#pragma once

#include "core/base/call.h"
#include "core/base/clock.h"

#include <vector>

namespace sandpiper {

enum class Answer { Once, Always, Deny };

/// "once", "always" or "deny".
[[nodiscard]] std::string_view nameOf(Answer answer);
[[nodiscard]] std::optional<Answer> answerNamed(std::string_view name);

/// An agent's call that waits for a person. Its target is the agent's own text.
struct Approval
{
    std::string id;
    std::string host;
    std::string session;
    std::string operation;
    std::string target; ///< Whole and not masked: what is allowed must be what was read.
    std::string reason;
    Timestamp askedAt;
    Timestamp expiresAt;
    std::string preview;      ///< The start of what would be written, or a command's variables.
    bool waitsAtHost = false; ///< Otherwise it waits on this computer.

    bool operator==(const Approval &) const = default;
};

class Approvals
{
public:
    virtual ~Approvals() = default;

    /// Oldest first.
    [[nodiscard]] virtual Result<std::vector<Approval>> waiting(const Call &call) = 0;

    /// Fails as NotFound once it has been answered, has run out of time or is no longer wanted.
    [[nodiscard]] virtual Result<void> answer(const std::string &id, Answer answer, const Call &call) = 0;
};

[[nodiscard]] Failure noLongerWaiting();

} // namespace sandpiper
