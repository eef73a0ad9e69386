#include "core/backends/sandboxd/files/sandbox_files.h"

#include "core/backends/shell/shell_tree.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper::sandboxd {

SandboxFiles::SandboxFiles(const SessionLink &link, Commands &commands)
    : m_link(link)
    , m_commands(commands, link.info.traits->commands.maxOutputBytes.value_or(mebibyte))
    , m_shell({m_commands, link.internalAnnouncer(), m_commands.capacity()})
{}

Result<Listing> SandboxFiles::list(const std::string &folder, const Call &call)
{
    return m_shell.list(folder, call);
}

Result<FileEntry> SandboxFiles::stat(const std::string &file, const Call &call)
{
    return m_shell.stat(file, call);
}

Result<void> SandboxFiles::write(const std::string &file, const Content &content, const Call &call)
{
    return m_shell.write(file, content, call);
}

Result<void> SandboxFiles::edit(const FileEdit &change, const Call &call)
{
    return m_shell.edit(change, call);
}

Result<void> SandboxFiles::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                    const ByteSink &sink, const Call &call)
{
    if (offset == 0 || limit > m_commands.capacity() / 2)
        return Files::readFrom(file, offset, limit, sink, call);
    return m_shell.readFrom(file, offset, limit, sink, call);
}

Result<BatchFailures> SandboxFiles::apply(const std::string &root, FileBatch batch, const Call &call)
{
    return m_shell.apply(root, std::move(batch), call);
}

Result<void> SandboxFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return walkByShell(*this, m_shell.shell(), root, visitor, call);
}

Result<void> SandboxFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_link.server->facts(call));
    const auto hand = [&](std::string_view bytes) {
        call.report(std::min<std::uint64_t>(bytes.size(), limit));
        return sink(bytes.substr(0, limit));
    };
    if (facts->speaksRun()) {
        if (const std::optional<std::string> whole = SP_TRY(readWhole(file, *facts, call)))
            return hand(*whole);
    }

    const FileEntry entry = SP_TRY(m_shell.stat(file, call));
    if (!entry.size)
        return notARegularFile(file, entry.type);
    const std::uint64_t wanted = std::min(*entry.size, limit);
    if (!facts->speaksRun() && wanted > m_commands.capacity()) {
        // Read in blocks, a large file would push the agent's own commands out of the service's record.
        if (wanted > facts->maxReadBytes())
            return fail(ErrorKind::TooLarge,
                        fmt::format("{} is larger than the {} that this service reads.", printable(file),
                                    formatSize(facts->maxReadBytes())),
                        {},
                        "Raise “Largest file read” in its policy; the change applies to sandboxes started afterwards.");
        // That route answers with nothing for a link, a file in memory, or any failure.
        const std::optional<std::string> whole = SP_TRY(readWhole(file, *facts, call));
        if (whole && whole->size() == *entry.size)
            return hand(*whole);
    }
    return readInBlocks(file, entry, limit, sink, call);
}

Result<std::optional<std::string>> SandboxFiles::readWhole(const std::string &file, const ServerInfo &facts,
                                                           const Call &call)
{
    const bool native = facts.speaksRun();
    if (!isUtf8(file) || (native && !(facts.nativeReads && path::isWithin(file, facts.workDir))))
        return std::nullopt;
    SP_TRY(m_link.checkAwake(call));
    m_link.announceFileOperation(native ? "read" : "read_bytes", file);
    Response answer = SP_TRY(m_link.server->client().ask({.method = "POST",
                                                          .target = m_link.target(native ? "files/read" : "read_bytes"),
                                                          .body = {{"path", file}},
                                                          .timeout = 2min,
                                                          .maxBytes = 2 * facts.maxReadBytes() + mebibyte},
                                                         call));
    // A command says better what is wrong with a path.
    if ((answer.status == 400 || answer.status == 404 || answer.status == 409) && answer.reason())
        return std::nullopt;
    if (native && answer.status == 200 && answer.isBinary)
        return std::move(answer.body);
    const Json encoded = SP_TRY(answer.json());
    return native ? std::nullopt : decodeBase64(JsonView(encoded)["content_b64"].text());
}

Result<void> SandboxFiles::readInBlocks(const std::string &file, const FileEntry &entry, std::uint64_t limit,
                                        const ByteSink &sink, const Call &call)
{
    const size_t blockSize = std::min<std::uint64_t>(m_commands.capacity(), limit);
    std::uint64_t received = 0;
    std::uint64_t blocks = 0;
    // The size is not trusted to end it: a file in /proc has none.
    for (std::string block; received < limit && (blocks == 0 || block.size() == blockSize); ++blocks) {
        block = SP_TRY(m_shell.readBlock(file, blockSize, blocks, call));
        SP_TRY(sink(std::string_view(block).substr(0, limit - received)));
        received += block.size();
        call.report(std::min(received, limit));
    }
    if (blocks == 1)
        return {};
    const FileEntry after = SP_TRY(m_shell.stat(file, call));
    if (limit == wholeFile && (after.size != entry.size || after.modified != entry.modified))
        return fail(ErrorKind::Conflict, printable(file) + " changed while it was being read.", {}, "Try again.");
    return {};
}

Result<std::vector<std::string>> SandboxFiles::followLinks(std::vector<std::string> files, const Call &call)
{
    return m_shell.followLinks(std::move(files), call);
}

} // namespace sandpiper::sandboxd
