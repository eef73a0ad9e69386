#include "core/backends/kubernetes/login_attempt.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace sandpiper::kubernetes {

LoginAttempt::LoginAttempt(Context context, Environment environment, Asker ask)
{
    m_thread = std::jthread([this, context = std::move(context), environment = std::move(environment),
                             ask = std::move(ask)](const std::stop_token &stop) {
        std::jthread showing;
        const auto hear = [&](const std::string &words) {
            const std::scoped_lock lock(m_mutex);
            m_words = trimmed(words);
            m_changed.notify_all();
            if (ask && !showing.joinable())
                showing = std::jthread([this, &ask](const std::stop_token &shown) { showWords(ask, shown); });
        };
        const JointStop either({stop, m_declined.get_token()});
        Outcome made = Login::to(context, environment, hear, {.stop = either.token()}).map([](Login login) {
            return std::make_shared<const Login>(std::move(login));
        });
        if (!made && m_declined.stop_requested())
            made = fail(ErrorKind::Denied, "Logging in to the cluster was cancelled.", {}, "Reconnect to try again.");
        const std::scoped_lock lock(m_mutex);
        m_outcome = std::move(made);
        m_endedAt = Deadline::clock::now();
        m_changed.notify_all();
    });
}

void LoginAttempt::showWords(const Asker &ask, const std::stop_token &stop)
{
    std::jthread notice;
    // Many plugins print a warning and finish at once, which is not worth a dialog.
    for (std::string shown; sleepFor(1s, stop);) {
        const std::scoped_lock lock(m_mutex);
        if (std::exchange(shown, m_words) != m_words)
            notice = std::jthread([this, &ask, shown](const std::stop_token &withdrawn) {
                const Result<std::string> answer =
                    ask({Question::Kind::Notice, "Log in to the cluster", shown}, {.stop = withdrawn});
                if (failedWith(answer, ErrorKind::Cancelled) && !withdrawn.stop_requested())
                    m_declined.request_stop();
            });
    }
}

LoginAttempt::Outcome LoginAttempt::wait(const Call &call, const Login::Listener &listener)
{
    std::unique_lock lock(m_mutex);
    for (std::string told; !m_outcome;) {
        if (const Result<void> going = call.check(); failedWith(going, ErrorKind::TimedOut))
            return fail(ErrorKind::Unreachable, "The cluster's credential plugin has not finished yet.",
                        printable(replacedAll(maskSecrets(m_words), "\n", " ")).substr(0, kibibyte));
        SP_TRY(call.check());
        if (listener && std::exchange(told, m_words) != m_words) {
            lock.unlock();
            listener(told);
            lock.lock();
        }
        m_changed.wait_for(lock, call.stop, Milliseconds(call.pollTimeout()),
                           [&] { return m_outcome || (listener && told != m_words); });
    }
    return *m_outcome;
}

std::optional<LoginAttempt::Outcome> LoginAttempt::outcome() const
{
    const std::scoped_lock lock(m_mutex);
    return m_outcome;
}

bool LoginAttempt::isStale() const
{
    const std::scoped_lock lock(m_mutex);
    if (m_outcome && !*m_outcome && m_declined.stop_requested())
        return false;
    return m_outcome
           && (*m_outcome ? now() >= (**m_outcome)->renewAt : Deadline::clock::now() - m_endedAt >= retryDelay);
}

} // namespace sandpiper::kubernetes
