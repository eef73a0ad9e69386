#include "core/transport/tar.h"

#include "core/base/path.h"
#include "core/base/units.h"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <clocale>

namespace sandpiper {
namespace {

/// In a UTF-8 locale libarchive normalises names, which makes them other names. In "C" it leaves their bytes alone.
class PlainLocale
{
public:
    PlainLocale()
    {
        static const auto plain = newlocale(LC_ALL_MASK, "C", nullptr);
        m_before = uselocale(plain);
    }
    PlainLocale(const PlainLocale &) = delete;
    ~PlainLocale() { uselocale(m_before); }

private:
    locale_t m_before;
};

std::string memberPath(const char *name)
{
    return name ? path::resolve("/", name).substr(1) : std::string();
}

TarMember memberOf(archive_entry *header)
{
    TarMember member{
        .entry = {.name = memberPath(archive_entry_pathname(header)),
                  .type = fileTypeOf(archive_entry_filetype(header)),
                  .modified = fromEpochSeconds(archive_entry_mtime(header)),
                  .permissions = archive_entry_perm(header) & 07777,
                  .owner = FileOwner{static_cast<unsigned>(archive_entry_uid(header)),
                                     static_cast<unsigned>(archive_entry_gid(header))}},
        .sameFileAs = memberPath(archive_entry_hardlink(header)),
    };
    if (!member.sameFileAs.empty())
        member.entry.type = FileType::File;
    else if (member.entry.type == FileType::File)
        member.entry.size = archive_entry_size(header);
    if (const char *target = archive_entry_symlink(header))
        member.entry.target = target;
    return member;
}

class OneFileArchive
{
public:
    OneFileArchive(TarMember file, const Content &content)
        : m_file(std::move(file))
        , m_content(content.source())
    {}

    Result<size_t> read(std::span<char> buffer, const Call &call)
    {
        if (m_file) {
            SP_TRY(m_writer.begin(m_file->entry, m_file->sameFileAs));
            m_file.reset();
        }
        if (m_ready.empty() && !m_finished) {
            const size_t count = SP_TRY(m_content(buffer, call));
            m_finished = count == 0;
            SP_TRY(m_finished ? m_writer.finish() : m_writer.write({buffer.data(), count}));
        }
        const size_t count = m_ready.copy(buffer.data(), buffer.size());
        m_ready.erase(0, count);
        return count;
    }

private:
    std::optional<TarMember> m_file; ///< Until its header is written.
    ByteSource m_content;
    std::string m_ready;
    bool m_finished = false;
    TarWriter m_writer{collectInto(m_ready, SIZE_MAX), TarWriter::Compression::None};
};

} // namespace

TarReader::TarReader(ByteSource source, const Call &call)
    : m_source(std::move(source))
    , m_call(call)
    , m_buffer(256 * kibibyte)
{}

TarReader::~TarReader()
{
    archive_read_free(m_archive);
}

Result<std::optional<TarMember>> TarReader::next()
{
    const PlainLocale plain;
    if (!m_archive) {
        const auto fetch = [](archive *, void *data, const void **bytes) -> la_ssize_t {
            auto *self = static_cast<TarReader *>(data);
            const Result<size_t> count = self->m_source(self->m_buffer, self->m_call);
            if (!count) {
                self->m_sourceProblem = count.error();
                return ARCHIVE_FATAL;
            }
            self->m_received += *count;
            self->m_call.report(self->m_received);
            *bytes = self->m_buffer.data();
            return static_cast<la_ssize_t>(*count);
        };
        m_archive = archive_read_new();
        archive_read_support_format_tar(m_archive);
        archive_read_set_format_option(m_archive, "tar", "read_concatenated_archives", "1");
        if (archive_read_open(m_archive, this, nullptr, fetch, nullptr) != ARCHIVE_OK)
            return failure();
    }

    archive_entry *header = nullptr;
    const int status = archive_read_next_header(m_archive, &header);
    if (status == ARCHIVE_EOF && !m_sourceProblem)
        return std::nullopt;
    // A warning says that a name is not ASCII.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        return failure();
    return memberOf(header);
}

ByteSource TarReader::contents()
{
    return [this](std::span<char> buffer, const Call &) -> Result<size_t> {
        const la_ssize_t count = archive_read_data(m_archive, buffer.data(), buffer.size());
        if (count < 0)
            return failure();
        return count;
    };
}

Failure TarReader::failure() const
{
    if (m_sourceProblem)
        return Failure(*m_sourceProblem);
    const char *detail = archive_error_string(m_archive);
    return fail(ErrorKind::Malformed, "The engine's copy of the files is incomplete.", detail ? detail : "");
}

TarWriter::TarWriter(ByteSink sink, Compression compression)
    : m_sink(std::move(sink))
    , m_archive(archive_write_new())
{
    const auto pass = [](archive *, void *data, const void *bytes, size_t length) -> la_ssize_t {
        auto *self = static_cast<TarWriter *>(data);
        if (self->m_sinkOutcome)
            self->m_sinkOutcome = self->m_sink({static_cast<const char *>(bytes), length});
        return self->m_sinkOutcome ? static_cast<la_ssize_t>(length) : ARCHIVE_FATAL;
    };
    if (compression == Compression::Gzip) {
        archive_write_add_filter_gzip(m_archive);
        // The usual level saves about a fifth of the size, and takes three times as long.
        archive_write_set_filter_option(m_archive, "gzip", "compression-level", "1");
    }
    archive_write_set_format_gnutar(m_archive);
    archive_write_set_bytes_per_block(m_archive, 0);
    archive_write_open(m_archive, this, nullptr, pass, nullptr);
}

TarWriter::~TarWriter()
{
    // Freeing closes it, and an archive that was not finished must not be made to look whole.
    m_sinkOutcome = fail(ErrorKind::Cancelled, "The archive was abandoned.");
    archive_write_free(m_archive);
}

Result<void> TarWriter::begin(const FileEntry &entry, const std::string &sameFileAs)
{
    const PlainLocale plain;
    constexpr std::array<unsigned, 4> types = {AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFIFO};
    const unsigned usual = entry.type == FileType::File ? 0644 : 0755;
    const FileOwner owner = entry.owner.value_or(FileOwner());
    archive_entry *header = archive_entry_new();
    archive_entry_copy_pathname(header, entry.name.c_str());
    archive_entry_set_mode(header, types.at(static_cast<size_t>(entry.type)) | entry.permissions.value_or(usual));
    archive_entry_set_size(header, entry.type == FileType::File ? static_cast<la_int64_t>(entry.size.value_or(0)) : 0);
    archive_entry_set_uid(header, owner.user);
    archive_entry_set_gid(header, owner.group);
    archive_entry_set_mtime(header, epochMilliseconds(entry.modified.value_or(now())) / 1000, 0);
    if (entry.type == FileType::Link)
        archive_entry_copy_symlink(header, entry.target.c_str());
    if (!sameFileAs.empty())
        archive_entry_copy_hardlink(header, sameFileAs.c_str());
    const int status = archive_write_header(m_archive, header);
    archive_entry_free(header);
    return check(status >= ARCHIVE_WARN);
}

Result<void> TarWriter::write(std::string_view bytes)
{
    return check(archive_write_data(m_archive, bytes.data(), bytes.size()) >= 0);
}

Result<void> TarWriter::add(FileEntry entry, std::string_view bytes)
{
    entry.size = bytes.size();
    SP_TRY(begin(entry));
    return bytes.empty() ? Result<void>() : write(bytes);
}

Result<void> TarWriter::finish()
{
    return check(archive_write_close(m_archive) == ARCHIVE_OK);
}

Result<void> TarWriter::check(bool succeeded) const
{
    if (succeeded || !m_sinkOutcome)
        return m_sinkOutcome;
    const char *detail = archive_error_string(m_archive);
    return fail(ErrorKind::Failed, "The files could not be packed.", detail ? detail : "");
}

ByteSource tarOfOneFile(const TarMember &file, const Content &content)
{
    return [packer = std::make_shared<OneFileArchive>(file, content)](std::span<char> buffer, const Call &call) {
        return packer->read(buffer, call);
    };
}

} // namespace sandpiper
