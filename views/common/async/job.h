#pragma once

#include "core/base/call.h"
#include "core/base/threads/workers.h"

#include <memory>

namespace sandpiper {

/// Lets other threads call back into the GUI thread for as long as the receiver cares. Copies share one address.
class Mailbox
{
public:
    Mailbox();

    /// Posts a callback from any thread. It is dropped if the mailbox is closed before it runs.
    void post(std::function<void()> message) const;

    /// Closes the mailbox. Call it from the GUI thread, before the receiver is destroyed.
    void close() const;

private:
    struct Shared;
    std::shared_ptr<Shared> m_shared;
};

/// Runs one blocking core call at a time off the GUI thread, and brings its reply back. Starting again, cancelling or
/// destroying the job stops the call and drops its reply, so a reply never meets a receiver that has moved on.
/// The work must own what it uses: it may outlive the job.
class Job
{
public:
    explicit Job(Workers &workers);
    Job(const Job &) = delete;
    ~Job();

    /// Runs `work(call)` in the host's lane, and then `done(reply)` on the GUI thread. `done` may destroy the job.
    template <typename Work, typename Done>
    void start(const std::string &host, Work work, Done done)
    {
        m_workers.post(host, prepare(std::move(work), std::move(done)));
    }

    /// Works like start(), for work that may take minutes. It queues apart from the host's quick calls, so as not to
    /// hold them up.
    template <typename Work, typename Done>
    void startLong(const std::string &host, Work work, Done done)
    {
        start(host + " (long)", std::move(work), std::move(done));
    }

    /// Works like start(), but on a thread of its own, for a stream that stays open until the user closes it.
    template <typename Work, typename Done>
    void startStream(Work work, Done done)
    {
        m_workers.spawn(prepare(std::move(work), std::move(done)));
    }

    /// Sets a callback for the call's progress. It runs on the GUI thread, at most ten times a second.
    void onProgress(std::function<void(std::uint64_t bytes)> show) { m_showProgress = std::move(show); }

    void cancel();
    [[nodiscard]] bool isRunning() const { return m_running; }

private:
    template <typename Work, typename Done>
    Workers::Task prepare(Work work, Done done)
    {
        Call call = begin();
        return [this, call = std::move(call), mailbox = m_mailbox, work = std::move(work), done = std::move(done)] {
            if (call.stop.stop_requested())
                return;
            mailbox.post([this, done, reply = std::make_shared<std::invoke_result_t<Work, Call>>(work(call))] {
                m_running = false;
                done(std::move(*reply));
            });
        };
    }

    [[nodiscard]] Call begin();

    Workers &m_workers;
    Mailbox m_mailbox;
    std::stop_source m_stop;
    std::function<void(std::uint64_t)> m_showProgress;
    bool m_running = false;
};

} // namespace sandpiper
