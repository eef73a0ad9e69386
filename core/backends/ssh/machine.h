#pragma once

#include "core/backends/ssh/sftp_pool.h"

namespace sandpiper::ssh_host {

struct MachineFacts
{
    std::string home = "/";
    std::string system; ///< As uname has it.
    std::string bootId; ///< Empty unless it runs Linux.
    Result<void> files;
    Result<void> commands;
    bool shellSeesFiles = false;      ///< Commands work, and know files by the same paths as SFTP does.
    Result<std::string> engineSocket; ///< NotFound if it has no engine.
};

/// Holds the state that an SSH host and its sessions share.
class Machine : public std::enable_shared_from_this<Machine>
{
public:
    /// With no `engineSocket`, the usual places are searched.
    Machine(std::shared_ptr<ssh::Link> link, std::string engineSocket);

    [[nodiscard]] const std::shared_ptr<ssh::Link> &link() const { return m_link; }
    [[nodiscard]] SftpPool &sftp() { return m_sftp; }

    /// Returns the machine's facts, from a cache that is no older than `freshness` or than the connection.
    [[nodiscard]] Result<MachineFacts> facts(const Call &call, Milliseconds freshness = 24h);

    /// Resolves every link in a path that may start with "~". Fails unless it is a folder.
    [[nodiscard]] Result<std::string> realFolder(const std::string &folder, const Call &call);

    [[nodiscard]] std::shared_ptr<Tunnel> engineTunnel();

private:
    [[nodiscard]] Result<MachineFacts> survey(const Call &call);

    std::shared_ptr<ssh::Link> m_link;
    std::string m_engineSocket;
    SftpPool m_sftp;

    std::timed_mutex m_surveying;
    MachineFacts m_facts;
    std::weak_ptr<ssh::Connection> m_learntOn;
    Deadline m_learntAt;
};

} // namespace sandpiper::ssh_host
