#include "views/common/async/job.h"

#include <QCoreApplication>

#include <atomic>

namespace sandpiper {

struct Mailbox::Shared
{
    std::atomic<bool> open = true;
};

Mailbox::Mailbox()
    : m_shared(std::make_shared<Shared>())
{}

void Mailbox::post(std::function<void()> message) const
{
    if (!m_shared->open)
        return;
    // The application outlives every worker, so it can stand in for a receiver that may not.
    const auto deliver = [shared = m_shared, message = std::move(message)] {
        if (shared->open)
            message();
    };
    QMetaObject::invokeMethod(QCoreApplication::instance(), deliver, Qt::QueuedConnection);
}

void Mailbox::close() const
{
    m_shared->open = false;
}

Job::Job(Workers &workers)
    : m_workers(workers)
{}

Job::~Job()
{
    cancel();
}

void Job::cancel()
{
    m_mailbox.close();
    m_stop.request_stop();
    m_running = false;
}

Call Job::begin()
{
    cancel();
    m_mailbox = {};
    m_stop = {};
    m_running = true;

    Call call{.stop = m_stop.get_token()};
    if (m_showProgress) {
        const auto due = std::make_shared<std::atomic<Deadline>>(Deadline::clock::now() + 100ms);
        call.progress = [this, due, mailbox = m_mailbox](std::uint64_t bytes) {
            if (Deadline::clock::now() < due->load())
                return;
            *due = Deadline::clock::now() + 100ms;
            mailbox.post([this, bytes] { m_showProgress(bytes); });
        };
    }
    return call;
}

} // namespace sandpiper
