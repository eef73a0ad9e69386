#pragma once

#include "core/model/files.h"

#include <memory>

namespace sandpiper {

/// Presents one session's files with other sessions' work directories mounted over some folders. The longest prefix
/// wins.
class MountedFiles final : public Files
{
public:
    struct Branch
    {
        std::string prefix;
        std::shared_ptr<Files> files;
        std::string root; ///< What the prefix stands for there.

        [[nodiscard]] std::string inside(const std::string &file) const;
    };

    MountedFiles(std::shared_ptr<Files> trunk, std::vector<Branch> branches);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;

    /// Resolves links. A link that leads out of a mounted workspace is refused, since no path here names where it goes.
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;

private:
    [[nodiscard]] const Branch &branchOf(const std::string &file) const;
    [[nodiscard]] std::vector<const Branch *> branchesBelow(const std::string &folder) const;

    std::vector<Branch> m_branches; ///< Longest prefix first, so the trunk is last.
};

} // namespace sandpiper
