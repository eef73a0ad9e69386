#include "core/agent/guard.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

/// The limit ensures that an operator can read the whole target, and that it fits in the request's file.
constexpr size_t maxAskedAboutLength = 64 * kibibyte;

std::string wordsOf(const Guard::Request &request)
{
    return fmt::format("{} {}", nameOf(request.operation), request.target);
}

} // namespace

Guard::Guard(StoredRuleset rules, ApprovalBox approvals, Milliseconds approvalTimeout,
             std::function<void()> waitingChanged)
    : m_rules(std::move(rules))
    , m_approvals(std::move(approvals))
    , m_approvalTimeout(approvalTimeout)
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

Result<void> Guard::settle(const Request &request, const GuardContext &context, const Call &call) const
{
    ActivityEvent entry = activityOf(context.session, ActivityKind::Decision, Actor::Agent, wordsOf(request));
    entry.source = ActivitySource::Gateway;
    Result<void> outcome;
    if (request.decision.action == Permission::Allow)
        entry.decision = "Allowed by the rules";
    if (request.decision.action == Permission::Deny)
        outcome = refusal(ErrorReason::Refused, "by " + request.decision.reason);
    if (request.decision.action == Permission::Ask) {
        outcome = ask(request, context, entry, call);
        entry.duration = now() - entry.at;
    }
    if (!outcome)
        entry.problem = isRefusal(outcome.error()) ? outcome.error().message : "withdrawn";
    context.record(entry);
    return outcome;
}

Result<void> Guard::ask(const Request &request, const GuardContext &context, ActivityEvent &entry,
                        const Call &call) const
{
    if (request.target.size() > maxAskedAboutLength)
        return refusal(ErrorReason::NotApproved, "because it needs approval, and is longer than the "
                                                     + formatSize(maxAskedAboutLength)
                                                     + " that a person is asked to read");
    const Timestamp asked = now();
    const Approval approval{.host = context.session.host,
                            .session = context.session.name,
                            .operation = std::string(nameOf(request.operation)),
                            .target = request.target,
                            .reason = request.decision.reason + request.aside,
                            .askedAt = asked,
                            .expiresAt = asked + m_approvalTimeout,
                            .preview = request.preview,
                            .workspace = request.workspace,
                            .prefix = request.prefix};
    const Result<std::optional<ApprovalReply>> answer = approvals().ask(
        {approval, Grantee::of(context.session), request.alwaysAllows, request.rule}, m_waitingChanged, call);
    m_waitingChanged();
    SP_TRY(call.check());
    if (!answer)
        return refusal(ErrorReason::NotApproved, "because nobody could be asked. " + answer.error().message);
    if (!*answer)
        return refusal(
            ErrorReason::NotApproved,
            "because nobody approved it within " + formatDuration(m_approvalTimeout)
                + ". Nobody has refused it either, so it can be tried again when someone is there to answer");

    const ApprovalReply &reply = **answer;
    entry.decision = "Asked, and answered: " + describe(reply, request.workspace);
    ActivityEvent answered = activityOf(context.session, ActivityKind::Action, Actor::Operator,
                                        describe(reply, request.workspace) + ": " + wordsOf(request));
    answered.isFolded = true;
    context.record(answered);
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
