#include "core/workspace/file_search.h"

#include "core/base/formats/text_encoding.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/path_rules.h"

#include <re2/re2.h>

#include <algorithm>

namespace sandpiper {
namespace {

std::string patternOfGlob(std::string_view glob)
{
    std::string pattern = contains(glob, "/") ? "(?s)" : "(?s)(.*/)?";
    glob.remove_prefix(glob.starts_with("./") ? 2 : glob.starts_with('/') ? 1 : 0);
    for (int openChoices = 0; !glob.empty();) {
        size_t taken = 1;
        const size_t setEnd = glob.front() == '[' ? glob.find(']', 2) : std::string_view::npos;
        if (glob.starts_with("**")) {
            taken = glob.starts_with("**/") ? 3 : 2;
            pattern += taken == 3 ? "(.*/)?" : ".*";
        } else if (glob.front() == '*' || glob.front() == '?') {
            pattern += glob.front() == '*' ? "[^/]*" : "[^/]";
        } else if (setEnd != std::string_view::npos) {
            taken = setEnd + 1;
            pattern += glob[1] == '!' ? "[^" + std::string(glob.substr(2, taken - 2)) : glob.substr(0, taken);
        } else if (glob.front() == '{' && contains(glob, "}")) {
            pattern += '(';
            ++openChoices;
        } else if (openChoices > 0 && (glob.front() == ',' || glob.front() == '}')) {
            pattern += glob.front() == ',' ? '|' : ')';
            openChoices -= glob.front() == '}' ? 1 : 0;
        } else {
            taken = glob.front() == '\\' && glob.size() > 1 ? 2 : 1;
            pattern += RE2::QuoteMeta(std::string(1, glob[taken - 1]));
        }
        glob.remove_prefix(taken);
    }
    return pattern;
}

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
    {}

    Result<FileSearchReport> run(Files &files, const std::string &root)
    {
        if (!m_glob.ok())
            return fail(ErrorKind::Invalid, "“" + printable(m_query.glob) + "” is not a valid file name pattern.");
        if (!m_text.ok())
            return fail(ErrorKind::Invalid, "“" + printable(m_query.text) + "” is not a valid regular expression.",
                        m_text.error());

        const auto enters = [this](const std::string &folder) {
            if (skips(folder, FileType::Folder))
                return false;
            if (!m_query.searchesEverywhere && holdsDependencies(folder))
                m_report.notSearched.push_back({folder, "It holds installed packages or a cache.", Omission::Remark});
            return m_query.searchesEverywhere || !(holdsDependencies(folder) || path::name(folder) == ".git");
        };
        const auto missed = [this](const std::string &file, const Error &why) {
            m_report.notSearched.push_back({file, why.message});
        };
        const auto readRoot = [&](std::uint64_t limit, const ByteSink &sink) {
            return files.read(root, limit, sink, m_call.quietly());
        };
        const FileEntry top = SP_TRY(files.stat(root, m_call.quietly()));
        const Result<void> walked =
            top.type == FileType::Folder
                ? files.walk(root, {std::bind_front(&FileSearch::visit, this), enters, missed}, m_call)
                : visit({}, top, readRoot);
        if (!walked && !m_report.isTruncated)
            return Failure(walked.error());
        return m_report;
    }

private:
    bool skips(const std::string &file, FileType type) const { return m_query.skips && m_query.skips(file, type); }

    Result<void> report(const FileMatch &match)
    {
        m_report.isTruncated = m_report.matches == m_query.maxMatches;
        if (m_report.isTruncated)
            return fail(ErrorKind::Cancelled, "The limit on matches was reached.");
        ++m_report.matches;
        return m_found(match);
    }

    Result<void> visit(const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read)
    {
        m_call.report(++m_seen);
        // The pattern is for UTF-8, and "*" should match a name that is not.
        const std::string &name = file.empty() ? entry.name : file;
        if (!m_query.glob.empty() && !RE2::FullMatch(isUtf8(name) ? name : printable(name), m_glob))
            return {};
        if (skips(file, entry.type) || (entry.type == FileType::Folder && !m_query.findsFolders))
            return {};
        if (m_query.text.empty())
            return report({file});
        if (entry.type != FileType::File)
            return {};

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
        if (!bytes) {
            m_report.notSearched.push_back({file, bytes.error().message});
            return {};
        }
        if (isTooLarge)
            return {};
        const auto encoding = m_query.encoding.forFile(std::string_view(*bytes).substr(0, sampleSize));
        if (!encoding)
            return {};
        const DecodedText decoded = encoding->decodeForSearch(*bytes);
        if (decoded.hasEscapes)
            m_report.notInEncoding.push_back(name);
        return searchText(file, decoded.text);
    }

    Result<void> searchText(const std::string &file, std::string_view text)
    {
        if (!m_query.isPattern && !RE2::PartialMatch({text.data(), text.size()}, m_text))
            return {};
        for (std::uint64_t number = 1; !text.empty(); ++number) {
            std::string_view line = text.substr(0, text.find('\n'));
            text.remove_prefix(std::min(line.size() + 1, text.size()));
            line.remove_suffix(line.ends_with('\r') ? 1 : 0);
            re2::StringPiece match;
            if (m_text.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, &match, 1))
                SP_TRY(report({file, number, excerptOf(line, match.data() - line.data(), m_query.maxLineLength)}));
        }
        return m_call.check();
    }

    const FileQuery &m_query;
    const std::function<Result<void>(const FileMatch &)> &m_found;
    const Call &m_call;
    RE2 m_glob;
    RE2 m_text;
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
