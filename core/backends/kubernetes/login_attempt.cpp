#include "core/backends/kubernetes/login_attempt.h"

#include "core/base/text.h"

namespace sandpiper::kubernetes {

LoginAttempt::LoginAttempt(Context context, Environment environment, Asker tell)
{
    m_thread = std::jthread([this, context = std::move(context), environment = std::move(environment),
                             tell = std::move(tell)](const std::stop_token &stop) {
        std::jthread showing;
        const auto hear = [&](const std::string &words) {
            const std::scoped_lock lock(m_mutex);
            m_words = trimmed(words);
            if (!showing.joinable())
                showing = std::jthread([&](const std::stop_token &shown) {
                    showWords(tell, "Log in to the cluster " + printable(context.name), shown);
                });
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

void LoginAttempt::showWords(const Asker &tell, const std::string &title, const std::stop_token &stop)
{
    std::jthread notice;
    // Many plugins print a warning and finish at once, which is not worth a dialog.
    for (std::string shown; sleepFor(1s, stop);) {
        const std::scoped_lock lock(m_mutex);
        m_wasShown = true;
        if (tell && std::exchange(shown, m_words) != m_words)
            notice = std::jthread([this, &tell, &title, shown](const std::stop_token &withdrawn) {
                const Result<std::string> answer = tell({Question::Kind::Notice, title, shown}, {.stop = withdrawn});
                if (failedWith(answer, ErrorKind::Cancelled) && !withdrawn.stop_requested())
                    m_declined.request_stop();
            });
    }
}

LoginAttempt::Outcome LoginAttempt::wait(const Call &call)
{
    std::unique_lock lock(m_mutex);
    while (!m_outcome) {
        if (const Result<void> going = call.check(); failedWith(going, ErrorKind::TimedOut))
            return fail(ErrorKind::Unreachable, "The cluster's credential plugin has not finished yet.",
                        pluginWordsInBrief(m_words));
        SP_TRY(call.check());
        m_changed.wait_for(lock, call.stop, Milliseconds(call.pollTimeout()), [this] { return m_outcome.has_value(); });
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
    if (!m_outcome)
        return false;
    if (*m_outcome)
        return now() >= (**m_outcome)->renewAt;
    return !m_declined.stop_requested()
           && Deadline::clock::now() - m_endedAt >= (m_wasShown ? retryDelayAfterNotice : retryDelay);
}

} // namespace sandpiper::kubernetes
