#pragma once

#include "core/transport/ssh/link.h"
#include "core/transport/ssh/sftp/sftp.h"

namespace sandpiper::ssh_host {

/// Lends each operation an SFTP channel of its own, so that a listing never waits behind a transfer.
class SftpPool
{
public:
    explicit SftpPool(std::shared_ptr<ssh::Link> link)
        : m_link(std::move(link))
    {}

    /// Runs `work`, which takes a channel and returns a Result.
    template <typename Work>
    [[nodiscard]] std::invoke_result_t<Work, sftp::Channel &> use(const Call &call, const Work &work)
    {
        std::unique_ptr<sftp::Channel> channel = SP_TRY(take(call));
        auto outcome = work(*channel);
        giveBack(std::move(channel));
        return outcome;
    }

    /// Deletes the drafts of an upload that failed: now, or if the connection has gone, when it is back. Returns
    /// whether that was now.
    [[nodiscard]] bool discard(const std::vector<std::string> &drafts);

private:
    [[nodiscard]] Result<std::unique_ptr<sftp::Channel>> take(const Call &call);
    void giveBack(std::unique_ptr<sftp::Channel> channel);
    [[nodiscard]] Result<void> deleteDrafts(sftp::Channel &channel, const Call &call);

    std::shared_ptr<ssh::Link> m_link;
    std::mutex m_mutex;
    std::unique_ptr<sftp::Channel> m_idle; ///< Only one, because each counts against the server's limit.
    std::set<std::string> m_drafts;
};

} // namespace sandpiper::ssh_host
