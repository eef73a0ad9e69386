#pragma once

#include "core/backends/kubernetes/login.h"
#include "core/model/hosts/question.h"

#include <condition_variable>
#include <thread>

namespace sandpiper::kubernetes {

/// One try at logging in. It has a thread of its own, because a credential plugin may wait minutes for a person, and
/// must not be started over whenever a request runs out of time.
class LoginAttempt
{
public:
    using Outcome = Result<std::shared_ptr<const Login>>;

    /// What the plugin says is shown through `tell`, if there is one.
    LoginAttempt(Context context, Environment environment, Asker tell);

    /// Waits for the outcome. If the call's time runs out first, the failure quotes the plugin.
    [[nodiscard]] Outcome wait(const Call &call);

    /// Returns the outcome, or nullopt while the attempt goes on.
    [[nodiscard]] std::optional<Outcome> outcome() const;
    /// Returns whether it has ended, and its credentials or its failure are too old to use.
    [[nodiscard]] bool isStale() const;

    /// A plugin may open a browser, so one that has failed or been refused is not run again at once.
    static constexpr Milliseconds retryDelay = 10s;
    /// One that was waiting for a person would only ask them again.
    static constexpr Milliseconds retryDelayAfterNotice = 15min;

private:
    void showWords(const Asker &tell, const std::string &title, const std::stop_token &stop);

    mutable std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::string m_words;
    bool m_wasShown = false;
    std::optional<Outcome> m_outcome;
    Deadline m_endedAt;
    std::stop_source m_declined; ///< The user has cancelled, and is not asked again until they reconnect.
    std::jthread m_thread;
};

} // namespace sandpiper::kubernetes
