#pragma once

#include "core/backends/sandboxd/session_link.h"

namespace sandpiper::sandboxd {

/// A session's work directory as the service keeps it on disk. Reading it wakes nothing and moves no idle timer, open
/// or closed. It is read-only, has no modes, and gives a file whole or not at all.
class StoredWorkspace final : public Files
{
public:
    explicit StoredWorkspace(const SessionLink &link);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    [[nodiscard]] FileTraits traits() const override { return {.showsLinks = false, .edits = false}; }

private:
    [[nodiscard]] Result<Response> ask(const std::string &route, const std::string &file, Json body, const Call &call);
    [[nodiscard]] Result<Listing> listOrMiss(const std::string &folder, const Call &call);

    const SessionLink &m_link;
};

} // namespace sandpiper::sandboxd
