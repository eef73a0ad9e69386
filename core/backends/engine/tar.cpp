#include "core/backends/engine/tar.h"

#include "core/base/path.h"
#include "core/base/units.h"

#include <archive.h>
#include <archive_entry.h>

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
    OneFileArchive(const FileEntry &file, const Content &content)
        : m_content(content.source())
    {
        const PlainLocale plain;
        const auto keep = [](archive *, void *self, const void *bytes, size_t length) -> la_ssize_t {
            static_cast<OneFileArchive *>(self)->m_ready.append(static_cast<const char *>(bytes), length);
            return static_cast<la_ssize_t>(length);
        };
        archive_write_set_format_gnutar(m_archive);
        archive_write_set_bytes_per_block(m_archive, 0);
        archive_write_open(m_archive, this, nullptr, keep, nullptr);

        const FileOwner owner = file.owner.value_or(FileOwner());
        archive_entry *header = archive_entry_new();
        archive_entry_copy_pathname(header, file.name.c_str());
        archive_entry_set_mode(header, AE_IFREG | file.permissions.value_or(0644));
        archive_entry_set_size(header, static_cast<la_int64_t>(content.size));
        archive_entry_set_uid(header, owner.user);
        archive_entry_set_gid(header, owner.group);
        archive_entry_set_mtime(header, std::time(nullptr), 0);
        archive_write_header(m_archive, header);
        archive_entry_free(header);
    }
    OneFileArchive(const OneFileArchive &) = delete;

    ~OneFileArchive()
    {
        // Otherwise an unfinished member would be padded, in memory, to its full size.
        archive_write_fail(m_archive);
        archive_write_free(m_archive);
    }

    Result<size_t> read(std::span<char> buffer, const Call &call)
    {
        if (m_ready.empty() && !m_finished) {
            const size_t count = SP_TRY(m_content(buffer, call));
            m_finished = count == 0;
            if (m_finished ? archive_write_close(m_archive) < 0
                           : archive_write_data(m_archive, buffer.data(), count) < 0)
                return fail(ErrorKind::Failed, "The file could not be packed for sending.");
        }
        const size_t count = m_ready.copy(buffer.data(), buffer.size());
        m_ready.erase(0, count);
        return count;
    }

private:
    ByteSource m_content;
    std::string m_ready;
    bool m_finished = false;
    archive *m_archive = archive_write_new();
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

ByteSource tarOfOneFile(const FileEntry &file, const Content &content)
{
    return [packer = std::make_shared<OneFileArchive>(file, content)](std::span<char> buffer, const Call &call) {
        return packer->read(buffer, call);
    };
}

} // namespace sandpiper
