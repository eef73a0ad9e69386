#pragma once

#include "core/model/files.h"

#include <map>
#include <memory>
#include <mutex>
#include <set>

namespace sandpiper::folder {

/// A workspace that pydantic-ai-backend's StateBackend has saved as one JSON file. It has no links or modes. Each
/// change replaces the file in one step, and leaves the rest of the document as it is.
class StateDocument final : public Files
{
public:
    explicit StateDocument(std::string file);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    [[nodiscard]] FileTraits traits() const override { return {.showsLinks = false}; }

private:
    struct Tree;

    [[nodiscard]] Result<std::shared_ptr<const Tree>> load();
    [[nodiscard]] Result<void> change(const std::function<Result<void>(Tree &)> &work, const Call &call);

    std::string m_file;
    std::mutex m_mutex;
    std::string m_stamp; ///< The file's stamp when it was read into m_tree.
    std::shared_ptr<const Tree> m_tree;
};

} // namespace sandpiper::folder
