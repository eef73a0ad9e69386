#pragma once

#include "core/transport/ssh/sftp/sftp.h"

namespace sandpiper::sftp {

/// Does many small operations on one channel without waiting for each. An operation is queued at once, and its callback
/// runs inside run(). What a callback queues goes first, so few files are open at a time.
class Pipeline
{
public:
    template <typename Value>
    using Callback = std::function<void(Result<Value>)>;

    explicit Pipeline(Channel &channel)
        : m_channel(channel)
    {}

    void carryOut(Request request, Callback<void> done);
    void linkStat(const std::string &file, Callback<FileEntry> done);
    void list(const std::string &folder, Callback<Listing> done);

    /// Reads a whole file, and fails if it does not have this size.
    void read(const std::string &file, std::uint64_t size, Callback<std::string> done);

    /// Makes a file that did not exist, and fills it. `bytes` must stay until it is done.
    void create(const std::string &file, const NewFile &how, std::string_view bytes, Callback<void> done);

    /// Runs until every operation is done. Only a fault of the channel is a failure.
    [[nodiscard]] Result<void> run(const Call &call);

private:
    using Handler = std::function<void(const ssh::SftpAnswer &)>;

    struct Step
    {
        Request request;
        Handler handle;
        size_t weight = 0; ///< How many bytes of a file it moves.
        std::optional<std::string_view> payload;
    };

    struct FolderReading;

    void queue(Step step);
    void close(const std::string &handle, const std::string &file, Callback<void> done);
    void askForNames(const std::shared_ptr<FolderReading> &folder);
    void finishListing(const std::shared_ptr<FolderReading> &folder);

    Channel &m_channel;
    std::deque<Step> m_fresh;
    std::deque<Step> m_following; ///< Queued by callbacks.
    bool m_isRunning = false;
};

} // namespace sandpiper::sftp
