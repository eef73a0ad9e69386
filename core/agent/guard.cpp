#include "core/agent/guard.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

/// So that an operator can read all of it, and it fits the request's file.
constexpr size_t longestAskedAbout = 64 * kibibyte;

std::string wordsOf(const Guard::Case &matter)
{
    return fmt::format("{} {}", nameOf(matter.operation), matter.target);
}

std::string recordOf(const ApprovalReply &reply, const Guard::Case &matter)
{
    switch (reply.answer) {
    case Answer::Always:
        return "Always allow: " + wordsOf(matter);
    case Answer::Edits:
        return fmt::format("Allow all edits in {}: {}", matter.workspace, wordsOf(matter));
    case Answer::Prefix:
        return fmt::format("Allow commands that start with {}: {}", reply.text, wordsOf(matter));
    case Answer::Deny:
        return "Deny: " + wordsOf(matter);
    case Answer::Once:
        break;
    }
    return "Allow once: " + wordsOf(matter);
}

} // namespace

Guard::Guard(StoredRuleset rules, ApprovalBox approvals, Milliseconds patience, std::function<void()> waitingChanged)
    : m_rules(std::move(rules))
    , m_approvals(std::move(approvals))
    , m_patience(patience)
    , m_waitingChanged(waitingChanged ? std::move(waitingChanged) : [] {})
{}

Result<std::shared_ptr<const RuleJudge>> Guard::judge()
{
    Result<Ruleset> present = rules().readRules({});
    if (!present)
        return refusal(ErrorReason::NotApproved, "while the operator's rules cannot be read");
    const std::scoped_lock lock(m_mutex);
    if (!m_judge || m_judge->ruleset() != *present)
        m_judge = std::make_shared<const RuleJudge>(std::move(*present));
    return m_judge;
}

std::vector<Grant> Guard::grantsFor(const SessionInfo &session) const
{
    return m_approvals.grantStore().of(Grantee::of(session)).value_or(std::vector<Grant>());
}

Result<void> Guard::settle(const Case &matter, const Ward &ward, const Call &call) const
{
    ActivityEvent entry = activityOf(ward.session, ActivityKind::Decision, Actor::Agent, wordsOf(matter));
    Result<void> outcome;
    if (matter.decision.action == Permission::Deny)
        outcome = refusal(ErrorReason::Refused, "by " + matter.decision.reason);
    if (matter.decision.action == Permission::Ask) {
        outcome = ask(matter, ward, call);
        entry.duration = now() - entry.at;
    }
    if (!outcome)
        entry.problem = isRefusal(outcome.error()) ? outcome.error().message : "withdrawn";
    ward.record(entry);
    return outcome;
}

Result<void> Guard::ask(const Case &matter, const Ward &ward, const Call &call) const
{
    if (matter.target.size() > longestAskedAbout)
        return refusal(ErrorReason::NotApproved, "because it needs approval, and is longer than the "
                                                     + formatSize(longestAskedAbout)
                                                     + " that a person is asked to read");
    const Timestamp asked = now();
    const Approval approval{.host = ward.session.host,
                            .session = ward.session.name,
                            .operation = std::string(nameOf(matter.operation)),
                            .target = matter.target,
                            .reason = matter.decision.reason + matter.aside,
                            .askedAt = asked,
                            .expiresAt = asked + m_patience,
                            .preview = matter.preview,
                            .workspace = matter.workspace,
                            .prefix = matter.prefix};
    const Result<std::optional<ApprovalReply>> answer = approvals().ask(
        {approval, Grantee::of(ward.session), matter.alwaysAllows, matter.rule}, m_waitingChanged, call);
    m_waitingChanged();
    SP_TRY(call.check());
    if (!answer)
        return refusal(ErrorReason::NotApproved, "because nobody could be asked. " + answer.error().message);
    if (!*answer)
        return refusal(
            ErrorReason::NotApproved,
            "because nobody approved it within " + formatDuration(m_patience)
                + ". Nobody has refused it either, so it can be tried again when someone is there to answer");

    const ApprovalReply &reply = **answer;
    ward.record(activityOf(ward.session, ActivityKind::Action, Actor::Operator, recordOf(reply, matter)));
    if (reply.answer != Answer::Deny)
        return {};
    return refusal(ErrorReason::Refused,
                   reply.text.empty() ? "by the operator" : "by the operator, who says: " + printable(reply.text));
}

Failure refusal(ErrorReason reason, const std::string &why)
{
    const std::string message = fmt::format("{} {}{}", deniedPrefix, why, why.ends_with('.') ? "" : ".");
    return withReason(reason, fail(ErrorKind::Denied, message));
}

bool isRefusal(const Error &error)
{
    return error.reason == ErrorReason::Refused || error.reason == ErrorReason::NotApproved;
}

} // namespace sandpiper
