#include "core/service/routes/operation.h"

namespace sandpiper::service {

Result<std::shared_ptr<Operation>> Operation::begin(const Exchange &exchange, const std::string &name,
                                                    const std::string &target, const std::string &runId)
{
    SessionPool::Hold hold = SP_TRY(exchange.parts.pool.hold(exchange.sessionId()));
    SessionView session = SP_TRY(exchange.parts.pool.view(exchange.sessionId()));
    OperationLog::Entry entry =
        session.log->begin({name, exchange.parts.sandboxes.host().withoutCredentials(target), exchange.caller, runId});
    return std::make_shared<Operation>(exchange, std::move(hold), std::move(session), std::move(entry));
}

Operation::Operation(const Exchange &exchange, SessionPool::Hold hold, SessionView session, OperationLog::Entry entry)
    : m_parts(exchange.parts)
    , m_guard(guardFor(exchange.parts, exchange.caller))
    , m_context(exchange.context(exchange.sessionId()))
    , m_hold(std::move(hold))
    , m_session(std::move(session))
    , m_entry(std::move(entry))
    , m_ended({m_entry.stop.get_token(), m_session.closed, m_parts.stopping})
    , m_abandoned({m_ended.token(), exchange.request.abandoned})
{}

Operation::~Operation()
{
    m_hold.reset();
    m_session.record.lastEvent = m_session.log->end(m_entry.id, m_isOk, m_detail);
    m_session.record.lastActive = now();
    ignoreFailure(m_parts.store->noteUse(m_session.record));
}

void Operation::setOutcome(bool isOk, std::string detail)
{
    m_isOk = isOk;
    m_detail = std::move(detail);
}

GuardedWorkspace Operation::workspaceOn(Files &files) const
{
    const Milliseconds maxDuration =
        *m_parts.policy.duration("execute_timeout") + (m_guard ? m_guard->approvalTimeout() : 0ms);
    return {files, m_guard, m_context, Call{.stop = m_abandoned.token()}.within(maxDuration)};
}

bool Operation::isSandboxGone() const
{
    const std::string &id = m_session.record.id;
    if (!m_session.closed.stop_requested())
        m_parts.pool.checkAlive(id, 0ms, Call{.stop = m_parts.stopping}.within(10s));
    return m_session.closed.stop_requested() || !m_parts.pool.view(id).value_or(SessionView()).sandbox;
}

Result<Result<void>> Operation::inSandbox(const std::function<Result<void>(SessionHandle &)> &work)
{
    const Actor actor = m_entry.caller == Caller::Operator ? Actor::Operator : Actor::Agent;
    for (int attempt = 1; true; ++attempt) {
        const auto sandbox = m_parts.pool.running(m_session.record.id, {.stop = m_parts.stopping});
        if (!sandbox) {
            setOutcome(false,
                       sandbox.error().kind == ErrorKind::Unreachable ? "sandbox gone" : sandbox.error().message);
            return Failure(sandbox.error());
        }
        const Result<void> outcome = work(*SP_TRY(m_parts.sandboxes.host().open(**sandbox, FileView::Live, actor)));
        if (outcome || isRefusal(outcome.error()) || !isSandboxGone())
            return Result<Result<void>>(tl::in_place, outcome);
        const bool neverBegan = failedWith(outcome, ErrorKind::NotFound) || failedWith(outcome, ErrorKind::Conflict);
        if (!neverBegan || attempt == 2 || m_session.closed.stop_requested()) {
            setOutcome(false, "sandbox gone");
            return sandboxIsGone(m_session.record.id);
        }
    }
}

} // namespace sandpiper::service
