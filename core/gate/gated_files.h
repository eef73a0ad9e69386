#pragma once

#include "core/gate/host_handle.h"

namespace sandpiper {

/// Wraps a back end's files for one piece of work, and stops writing as soon as the host is marked read-only.
class GatedFiles final : public Files
{
public:
    GatedFiles(Files &files, const HostHandle &host, std::string workDir);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;

private:
    [[nodiscard]] Result<void> checkRemovable(const std::string &file) const;

    Files &m_files;
    const HostHandle &m_host;
    std::string m_workDir;
};

} // namespace sandpiper
