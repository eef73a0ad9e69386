#pragma once

#include "core/model/files.h"

#include <memory>

struct archive;

/// Tar streams, which is how many files are moved at once. Names stay bytes throughout.
namespace sandpiper {

struct TarMember
{
    FileEntry entry;        ///< Its name is the whole path in the archive, without a slash at either end.
    std::string sameFileAs; ///< For a hard link, the path of the member that has the size and contents.
};

class TarReader
{
public:
    /// The call must outlive the reader. Its progress counts the archive's bytes.
    TarReader(ByteSource source, const Call &call);
    TarReader(const TarReader &) = delete;
    ~TarReader();

    /// Skips the rest of the current member, and returns the next one, or nullopt at the end.
    [[nodiscard]] Result<std::optional<TarMember>> next();

    /// Reads the current member's contents.
    [[nodiscard]] ByteSource contents();

private:
    [[nodiscard]] Failure failure() const;

    ByteSource m_source;
    const Call &m_call;
    std::vector<char> m_buffer;
    std::uint64_t m_received = 0;
    std::optional<Error> m_sourceProblem;
    archive *m_archive = nullptr;
};

class TarWriter
{
public:
    enum class Compression { None, Gzip };

    TarWriter(ByteSink sink, Compression compression);
    TarWriter(const TarWriter &) = delete;
    ~TarWriter();

    /// Starts a member. The entry's name is its whole path. A file's contents follow, and are cut or padded to its
    /// size. With `sameFileAs` it is a hard link to that path, and has no contents.
    [[nodiscard]] Result<void> begin(const FileEntry &entry, const std::string &sameFileAs = {});
    [[nodiscard]] Result<void> write(std::string_view bytes);
    /// Adds a whole member, whose size is that of `bytes`.
    [[nodiscard]] Result<void> add(FileEntry entry, std::string_view bytes = {});
    [[nodiscard]] Result<void> finish();

private:
    [[nodiscard]] Result<void> check(bool succeeded) const;

    ByteSink m_sink;
    Result<void> m_sinkOutcome;
    archive *m_archive;
};

/// Returns an archive of one member, made as it is read.
[[nodiscard]] ByteSource tarOfOneFile(const TarMember &file, const Content &content);

} // namespace sandpiper
