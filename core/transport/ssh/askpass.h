#pragma once

#include "core/base/system/environment.h"
#include "core/model/hosts/question.h"
#include "core/transport/sockets.h"

#include <atomic>
#include <thread>

namespace sandpiper::ssh {

/// While it lives, what OpenSSH's programs would ask on a terminal goes to an Asker, through sandpiper-askpass.
class Askpass
{
public:
    /// Starts listening for questions. `host` is what the questions are said to be about. With no asker, every question
    /// is declined.
    [[nodiscard]] static Result<std::unique_ptr<Askpass>> start(std::string host, Asker ask,
                                                                const Environment &environment);

    /// Returns the environment for the programs whose questions this object answers.
    [[nodiscard]] const Environment &environment() const { return m_environment; }

    /// Returns whether a question was waiting for the operator at any time since `then`. Such a delay is not the
    /// server's fault.
    [[nodiscard]] bool wasAskingSince(Deadline then) const { return m_askingUntil.load() >= then; }

    /// Returns the kind of question that was declined, or nullopt if every question was answered.
    [[nodiscard]] std::optional<Question::Kind> declined() const { return m_declined; }

    /// Use start().
    Askpass(std::string host, Asker ask, ScratchFolder folder, Descriptor listener, Environment environment);

private:
    void serve(const std::stop_token &stop);
    [[nodiscard]] Result<void> answer(const Descriptor &helper, const std::stop_token &stop);

    std::string m_host;
    Asker m_ask;
    ScratchFolder m_folder;
    Descriptor m_listener;
    Environment m_environment;
    std::atomic<Deadline> m_askingUntil = Deadline::min();
    std::atomic<std::optional<Question::Kind>> m_declined;
    std::jthread m_thread;
};

} // namespace sandpiper::ssh
