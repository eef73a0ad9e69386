#include "core/gateway/connection_judge.h"

#include "core/base/text.h"

namespace sandpiper::gateway {
namespace {

std::string summaryOfAnswer(Answer answer, const std::string &place)
{
    if (answer == Answer::Deny || answer == Answer::Once)
        return (answer == Answer::Deny ? "Deny: connect to " : "Allow once: connect to ") + place;
    return NetworkChange{NetworkChange::Allow, place, answer == Answer::Project}.text();
}

} // namespace

ConnectionJudge::ConnectionJudge(const Settings &settings, SessionInfo session,
                                 std::function<void(const ActivityEvent &)> answered, Milliseconds timeout)
    : m_store(settings)
    , m_approvals(settings.dataFolder)
    , m_session(std::move(session))
    , m_answered(std::move(answered))
    , m_timeout(timeout)
{}

Result<NetworkRules> ConnectionJudge::rules() const
{
    Result<NetworkRules> network = m_store.load();
    return network ? network : refused("its rules cannot be read", network.error().text());
}

Result<NetworkRules> ConnectionJudge::admit(const Destination &destination, const std::function<bool()> &isAbandoned)
{
    NetworkRules network = SP_TRY(rules());
    SP_TRY(checkNotDenied(destination, network));
    if (network.kind == NetworkAccess::Open || verdictOn(destination, network) == NetworkVerdict::Allowed)
        return network;
    if (network.kind != NetworkAccess::Ask)
        return refused("it is not on the allowlist");

    const Result<void> answer = awaitAnswer(destination, network);
    network = SP_TRY(rules());
    SP_TRY(checkNotDenied(destination, network));
    if (verdictOn(destination, network) == NetworkVerdict::Unlisted) {
        SP_TRY(answer);
        network.add({destination.text()});
    }
    // A program that has given up may have sent its request again, which must not then happen twice.
    if (isAbandoned && isAbandoned())
        return refused("the program stopped waiting before it was allowed");
    return network;
}

void ConnectionJudge::rulesChanged(const NetworkRules &network)
{
    const std::scoped_lock lock(m_mutex);
    for (auto &[place, question] : m_questions) {
        if (verdictOn(question.destination, network) != NetworkVerdict::Unlisted)
            question.withdrawn.request_stop();
    }
}

Result<void> ConnectionJudge::awaitAnswer(const Destination &destination, const NetworkRules &network)
{
    const std::string place = placeToAllow(destination, network);
    std::unique_lock lock(m_mutex);
    std::erase_if(m_deniedUntil, [](const auto &denial) { return denial.second < Deadline::clock::now(); });
    if (m_deniedUntil.contains(place))
        return refused("the user has just denied it");
    if (m_waiting == maxWaiting)
        return refused(counted(maxWaiting, "connection") + " are already waiting for approval");

    const auto [question, isNew] = m_questions.try_emplace(place, Question{destination});
    if (isNew) {
        const Call call{.stop = question->second.withdrawn.get_token()};
        // The first connection that waits for it does the asking.
        question->second.outcome =
            std::async(std::launch::deferred, &ConnectionJudge::ask, this, place, network.project, call);
    }
    const std::shared_future<Result<void>> outcome = question->second.outcome;
    ++m_waiting;
    lock.unlock();
    outcome.wait();
    lock.lock();
    --m_waiting;
    if (isNew)
        m_questions.erase(question);
    return outcome.get();
}

Result<void> ConnectionJudge::ask(const std::string &place, const std::string &project, const Call &call)
{
    const std::string warning = SP_TRY(Destination::parse(place)).isPrivateAddress()
                                    ? ". This address is private: it leads to your computer, "
                                      "its network or a cloud's metadata service"
                                    : "";
    const Timestamp asked = now();
    const Approval approval{.host = m_session.host,
                            .session = m_session.name,
                            .operation = std::string(Approval::connect),
                            .target = place,
                            .reason = "the sandbox's network setting, because this place is not listed" + warning,
                            .askedAt = asked,
                            .expiresAt = asked + m_timeout,
                            .project = project};
    const Result<std::optional<ApprovalReply>> given = m_approvals.ask({approval, Grantee::of(m_session)}, [] {}, call);
    if (!given)
        return refused("nobody could be asked about it", given.error().text());
    if (!*given)
        return refused("nobody approved it within " + formatDuration(m_timeout));

    const ApprovalReply &reply = **given;
    ActivityEvent event =
        activityOf(m_session, ActivityKind::Action, Actor::Operator, summaryOfAnswer(reply.answer, place));
    if (reply.answer == Answer::Always || reply.answer == Answer::Project) {
        if (const auto saved = m_store.save({NetworkChange::Allow, place, reply.answer == Answer::Project}, {}); !saved)
            event.problem = "It was allowed only once. " + saved.error().text();
    }
    m_answered(event);
    if (reply.answer != Answer::Deny)
        return {};
    const std::scoped_lock lock(m_mutex);
    m_deniedUntil[place] = Deadline::clock::now() + denialLifetime;
    return refused("the user denied it" + (reply.text.empty() ? "" : ", and says: " + printable(reply.text)));
}

Failure refused(const std::string &why, std::string detail)
{
    return fail(ErrorKind::Denied, std::string(refusedPrefix) + ": " + why + (why.ends_with('.') ? "" : "."),
                std::move(detail));
}

Result<void> checkNotDenied(const Destination &destination, const NetworkRules &network)
{
    if (verdictOn(destination, network) == NetworkVerdict::Denied)
        return refused(network.isCut ? "the sandbox's network has been cut" : "the user has denied this place");
    return {};
}

} // namespace sandpiper::gateway
