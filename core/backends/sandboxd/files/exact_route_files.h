#pragma once

#include "core/backends/sandboxd/session_link.h"
#include "core/model/batch_run.h"

namespace sandpiper::sandboxd {

/// The files of a running session, for a token that is under the rules of Sandpiper's own service. A script that reads
/// a file would be judged there as a command, so this uses routes that are judged as what they are.
class ExactRouteFiles final : public Files
{
public:
    /// `otherwise` handles what the exact routes cannot, and everything for other services and for the operator.
    ExactRouteFiles(const SessionLink &link, Files &otherwise);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                          const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;

private:
    [[nodiscard]] Result<bool> isRuled(const Call &call) const;
    [[nodiscard]] Result<bool> takesTrees(const Call &call) const;
    [[nodiscard]] Result<void> writeMany(BatchRun &run) const;
    [[nodiscard]] Result<Json> ask(const std::string &operation, const std::vector<std::string> &files, Json body,
                                   const Call &call) const;

    const SessionLink &m_link;
    Files &m_otherwise;
    bool m_mayAskOperator = true;
};

} // namespace sandpiper::sandboxd
