#include "core/model/approval.h"

#include "core/base/text.h"

#include <array>

namespace sandpiper {

std::string_view nameOf(Answer answer)
{
    static constexpr std::array names = {"once", "always", "deny", "edits", "prefix", "project"};
    return names.at(static_cast<size_t>(answer));
}

std::optional<Answer> answerNamed(std::string_view name)
{
    for (const Answer answer :
         {Answer::Once, Answer::Always, Answer::Deny, Answer::Edits, Answer::Prefix, Answer::Project}) {
        if (nameOf(answer) == name)
            return answer;
    }
    return std::nullopt;
}

std::string describe(const ApprovalReply &reply, const std::string &workspace)
{
    switch (reply.answer) {
    case Answer::Always:
        return "Always allow";
    case Answer::Edits:
        return "Allow all edits in " + workspace;
    case Answer::Prefix:
        return "Allow commands that start with " + reply.text;
    case Answer::Deny:
        return "Deny";
    case Answer::Once:
    case Answer::Project:
        break;
    }
    return "Allow once";
}

std::string likenessOfAnswerIn(const std::string &session)
{
    return fingerprint(session + "\nanswer");
}

Failure noLongerWaiting()
{
    return fail(ErrorKind::NotFound, "That request is no longer waiting: it was answered, timed out or was withdrawn.");
}

Failure noSuchGrant()
{
    return fail(ErrorKind::NotFound, "There is no grant with that id. It may have been revoked already.");
}

} // namespace sandpiper
