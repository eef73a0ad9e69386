#include "core/backends/common/host_token.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"

namespace sandpiper {

HostToken::HostToken(HostConfig config, const HostContext &context)
    : m_fetch(
          [config = std::move(config), fetch = context.fetchToken](const Call &call) { return fetch(config, call); })
{}

Result<std::string> HostToken::get(const std::string &refused, const Call &call)
{
    const std::unique_lock fetching = SP_TRY(lockWithin(m_fetching, call));
    const bool isSpent = m_token && m_token->value_or(refused) == refused;
    if (m_token && (!isSpent || Deadline::clock::now() < m_nextFetch))
        return *m_token;
    Result<std::string> fetched = m_fetch(call);
    SP_TRY(call.check());
    m_nextFetch = Deadline::clock::now() + 30s;
    m_token = fetched;

    const std::scoped_lock lock(m_mutex);
    m_lastGiven = fetched.value_or(m_lastGiven);
    return fetched;
}

std::string HostToken::maskedIn(std::string text) const
{
    const std::scoped_lock lock(m_mutex);
    return withoutSecret(std::move(text), m_lastGiven);
}

} // namespace sandpiper
