#include "core/workspace/file_search.h"

#include "core/base/formats/text_encoding.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/glob.h"
#include "core/workspace/path_rules.h"

#include <re2/re2.h>

#include <algorithm>
#include <mutex>

namespace sandpiper {
namespace {

RE2::Options optionsFor(const FileQuery &query, bool isLiteral)
{
    RE2::Options options(RE2::Quiet);
    options.set_case_sensitive(!query.ignoresCase);
    options.set_literal(isLiteral);
    return options;
}

std::string excerptOf(std::string_view line, size_t match, size_t maxLength)
{
    constexpr size_t lead = 60;
    const auto boundary = [line](size_t place) {
        while (place < line.size() && (line[place] & 0xc0) == 0x80)
            ++place;
        return std::min(place, line.size());
    };
    const size_t start = line.size() > maxLength && match > lead ? boundary(match - lead) : 0;
    const size_t end = boundary(start + maxLength);
    return (start > 0 ? "…" : "") + std::string(line.substr(start, end - start)) + (end < line.size() ? "…" : "");
}

class FileSearch
{
public:
    FileSearch(const FileQuery &query, const std::function<Result<void>(const FileMatch &)> &found, const Call &call)
        : m_query(query)
        , m_found(found)
        , m_call(call)
        , m_glob(patternOfGlob(query.glob.empty() ? "*" : query.glob), optionsFor(query, false))
        , m_text(query.text, optionsFor(query, !query.isPattern))
        , m_anyLine(query.isPattern ? "(?m)" + query.text : query.text, optionsFor(query, !query.isPattern))
    {}

    Result<FileSearchReport> run(Files &files, const std::string &root)
    {
        if (!m_glob.ok())
            return fail(ErrorKind::Invalid, "“" + printable(m_query.glob) + "” is not a valid file name pattern.");
        if (!m_text.ok())
            return fail(ErrorKind::Invalid, "“" + printable(m_query.text) + "” is not a valid regular expression.",
                        m_text.error());

        const auto missed = [this](const std::string &file, const Error &why) {
            m_report.notSearched.push_back({file, why.message});
        };
        const auto readRoot = [&](std::uint64_t limit, const ByteSink &sink) {
            return files.read(root, limit, sink, m_call.quietly());
        };
        const TreeVisitor visitor{
            .enters = [this](const std::string &folder) { return !skips(folder, FileType::Folder) && !isBulk(folder); },
            .missed = missed,
            .reads = [this](const std::string &file,
                            const FileEntry &entry) { return !m_query.text.empty() && fits(file, entry); },
            .examine = std::bind_front(&FileSearch::examine, this),
            .scope = m_query.ignoresCase ? TreeScope() : scopeOfGlob(m_query.glob),
            .avoids = m_query.searchesEverywhere ? std::vector<std::string>() : bulkyFolders(),
        };
        // Most searches are of a folder, so that is tried without asking first.
        Result<void> walked = files.walk(root, visitor, m_call);
        if (!walked && m_seen == 0 && concernsOneFile(walked.error())) {
            if (const FileEntry top = SP_TRY(files.stat(root, m_call.quietly())); top.type != FileType::Folder)
                walked = visitor.take({}, top, readRoot);
        }
        if (!walked && !m_report.isTruncated)
            return Failure(walked.error());
        return m_report;
    }

private:
    /// What a search of one file has found.
    struct Findings
    {
        std::vector<FileMatch> matches;
        std::optional<Omission> omission;
        std::string notInEncoding;
    };

    // Down to report(), these run on any thread.

    [[nodiscard]] bool skips(const std::string &file, FileType type) const
    {
        if (!m_query.skips)
            return false;
        const std::scoped_lock lock(m_skipping);
        return m_query.skips(file, type);
    }

    [[nodiscard]] bool isBulk(const std::string &folder) const
    {
        return !m_query.searchesEverywhere && (holdsDependencies(folder) || path::name(folder) == ".git");
    }

    [[nodiscard]] bool fits(const std::string &file, const FileEntry &entry) const
    {
        // The pattern is for UTF-8, and "*" should match a name that is not.
        const std::string &name = file.empty() ? entry.name : file;
        return (m_query.glob.empty() || RE2::FullMatch(isUtf8(name) ? name : printable(name), m_glob))
               && !skips(file, entry.type) && (entry.type != FileType::Folder || m_query.findsFolders);
    }

    Result<TreeVisitor::Report> examine(const std::string &file, const FileEntry &entry,
                                        const TreeVisitor::Reader &read)
    {
        Findings findings;
        if (entry.type == FileType::Folder && isBulk(file) && holdsDependencies(file) && !skips(file, entry.type))
            findings.omission = {file, "It holds installed packages or a cache.", Omission::Remark};
        if (m_query.text.empty() && fits(file, entry))
            findings.matches.push_back({file});
        else if (entry.type == FileType::File && fits(file, entry))
            SP_TRY(searchFile(file, entry, read, findings));
        if (findings.matches.empty() && !findings.omission && findings.notInEncoding.empty())
            return [this] { return report({}); };
        return [this, findings = std::move(findings)] { return report(findings); };
    }

    Result<void> searchFile(const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read,
                            Findings &findings) const
    {
        // Of a file that is too large, the start still shows whether there is any text to miss.
        constexpr size_t sampleSize = 64 * kibibyte;
        const bool isTooLarge = entry.size > maxFileSearchedSize;
        std::string sample;
        Result<std::string> bytes = isTooLarge
                                        ? read(sampleSize, collectInto(sample, sampleSize)).map([&] { return sample; })
                                        : readWholeFile(read, maxFileSearchedSize);
        if (isTooLarge && bytes && m_query.encoding.forFile(sample))
            bytes = fail(ErrorKind::TooLarge, "It is larger than " + formatSize(maxFileSearchedSize) + ".");
        if (!bytes && !concernsOneFile(bytes.error()))
            return Failure(bytes.error());
        if (!bytes)
            findings.omission = {file, bytes.error().message};
        if (!bytes || isTooLarge)
            return {};
        const auto encoding = m_query.encoding.forFile(std::string_view(*bytes).substr(0, sampleSize));
        if (!encoding)
            return {};
        const DecodedText decoded = encoding->decodeForSearch(*bytes);
        if (decoded.hasEscapes)
            findings.notInEncoding = file.empty() ? entry.name : file;
        if (mayHaveMatch(decoded.text))
            findings.matches = matchesIn(file, decoded.text);
        return {};
    }

    /// One look at the whole text is far quicker than one at each line, but cannot stand in for every anchor.
    [[nodiscard]] bool mayHaveMatch(std::string_view text) const
    {
        const bool needsLines = m_query.isPattern && ((m_hasLineEnd && contains(text, "\r")) || m_hasTextAnchor);
        return needsLines || RE2::PartialMatch({text.data(), text.size()}, m_anyLine);
    }

    [[nodiscard]] std::vector<FileMatch> matchesIn(const std::string &file, std::string_view text) const
    {
        std::vector<FileMatch> matches;
        for (std::uint64_t number = 1; !text.empty() && matches.size() <= m_query.maxMatches; ++number) {
            std::string_view line = text.substr(0, text.find('\n'));
            text.remove_prefix(std::min(line.size() + 1, text.size()));
            line.remove_suffix(line.ends_with('\r') ? 1 : 0);
            re2::StringPiece match;
            if (m_text.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, &match, 1))
                matches.push_back({file, number, excerptOf(line, match.data() - line.data(), m_query.maxLineLength)});
        }
        return matches;
    }

    Result<void> report(const Findings &findings)
    {
        m_call.report(++m_seen);
        if (findings.omission)
            m_report.notSearched.push_back(*findings.omission);
        if (!findings.notInEncoding.empty())
            m_report.notInEncoding.push_back(findings.notInEncoding);
        for (const FileMatch &match : findings.matches) {
            m_report.isTruncated = m_report.matches == m_query.maxMatches;
            if (m_report.isTruncated)
                return fail(ErrorKind::Cancelled, "The limit on matches was reached.");
            ++m_report.matches;
            SP_TRY(m_found(match));
        }
        return {};
    }

    const FileQuery &m_query;
    const std::function<Result<void>(const FileMatch &)> &m_found;
    const Call &m_call;
    RE2 m_glob;
    RE2 m_text;
    RE2 m_anyLine;
    bool m_hasLineEnd = contains(m_query.text, "$");
    bool m_hasTextAnchor = RE2::PartialMatch(m_query.text, R"(\\[Az]|\(\?[a-zA-Z]*-)");
    mutable std::mutex m_skipping;
    size_t m_seen = 0;
    FileSearchReport m_report;
};

} // namespace

std::string FileSearchReport::encodingNote(const TextEncoding &encoding) const
{
    if (notInEncoding.empty())
        return {};
    const size_t others = notInEncoding.size() - 1;
    return printable(notInEncoding.front()) + (others > 0 ? " and " + counted(others, "other file") + " are" : " is")
           + " not valid " + encoding.name() + ", so letters such as é were not recognised there.";
}

Result<FileSearchReport> searchFiles(Files &files, const std::string &root, const FileQuery &query,
                                     const std::function<Result<void>(const FileMatch &)> &found, const Call &call)
{
    return FileSearch(query, found, call).run(files, root);
}

} // namespace sandpiper
