#include "core/team/identity_survey.h"

#include <algorithm>

namespace sandpiper::team {

void IdentitySurvey::refresh(const std::shared_ptr<HostHandle> &host, Milliseconds maxAge)
{
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_known, [](const auto &one) { return one.first.expired(); });
    Known &known = m_known[host];
    if (known.isBeingAsked || known.askedAt > Deadline::clock::now() - maxAge)
        return;
    known.isBeingAsked = true;
    m_workers.post(host->name(), [this, host, &known] {
        Result<HostIdentity> answer = host->identity(Call{.stop = m_stop.get_token()}.within(20s));
        const std::scoped_lock answering(m_mutex);
        known = {answer ? std::move(*answer) : known.identity, Deadline::clock::now()};
        m_answered.notify_all();
    });
}

void IdentitySurvey::settle(const Call &call)
{
    std::unique_lock lock(m_mutex);
    m_answered.wait_until(lock, call.stop, call.deadline, [this] {
        return std::ranges::none_of(m_known, [](const auto &one) { return one.second.isBeingAsked; });
    });
}

HostIdentity IdentitySurvey::of(const std::shared_ptr<HostHandle> &host) const
{
    const std::scoped_lock lock(m_mutex);
    const auto known = m_known.find(host);
    return known == m_known.end() ? HostIdentity() : known->second.identity;
}

} // namespace sandpiper::team
