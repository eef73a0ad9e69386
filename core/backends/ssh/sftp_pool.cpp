#include "core/backends/ssh/sftp_pool.h"

#include "core/transport/ssh/sftp/sftp_pipeline.h"

namespace sandpiper::ssh_host {

bool SftpPool::discard(const std::vector<std::string> &drafts)
{
    {
        const std::scoped_lock lock(m_mutex);
        m_drafts.insert(drafts.begin(), drafts.end());
    }
    // This may follow a cancellation, so it cannot use the caller's Call.
    return m_link->isConnected() && use(Call().within(3s), [](sftp::Channel &) { return Result<void>(); });
}

Result<std::unique_ptr<sftp::Channel>> SftpPool::take(const Call &call)
{
    std::unique_lock lock(m_mutex);
    std::unique_ptr<sftp::Channel> channel = std::move(m_idle);
    lock.unlock();
    if (!channel || !channel->isReady()) {
        channel.reset();
        auto server = SP_TRY(m_link->start({ssh::ProgramRequest::Kind::Sftp}, call));
        channel = SP_TRY(sftp::Channel::open(std::move(server), call.within(30s)));
    }
    SP_TRY(deleteDrafts(*channel, call));
    return channel;
}

void SftpPool::giveBack(std::unique_ptr<sftp::Channel> channel)
{
    const std::scoped_lock lock(m_mutex);
    if (!m_idle && channel->isReady())
        m_idle = std::move(channel);
}

Result<void> SftpPool::deleteDrafts(sftp::Channel &channel, const Call &call)
{
    std::unique_lock lock(m_mutex);
    sftp::Pipeline pipeline(channel);
    for (const std::string &draft : m_drafts) {
        pipeline.carryOut(sftp::removal(draft), [this, draft](const Result<void> &) {
            const std::scoped_lock again(m_mutex);
            m_drafts.erase(draft);
        });
    }
    lock.unlock();
    return pipeline.run(call);
}

} // namespace sandpiper::ssh_host
