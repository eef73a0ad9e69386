#include "core/model/approval.h"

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

Failure noLongerWaiting()
{
    return fail(ErrorKind::NotFound, "That request is no longer waiting: it was answered, timed out or was withdrawn.");
}

Failure noSuchGrant()
{
    return fail(ErrorKind::NotFound, "There is no grant with that id. It may have been revoked already.");
}

} // namespace sandpiper
