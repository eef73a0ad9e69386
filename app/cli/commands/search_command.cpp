#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/file_search.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace sandpiper::cli {
namespace {

struct SearchArguments
{
    std::string address;
    std::string place = ".";
    FileQuery query;
    std::string encoding;
    bool isLiteral = false;
    bool json = false;
    bool live = false;
};

Result<int> searchSession(const CommandContext &context, const SearchArguments &arguments)
{
    FileQuery query = arguments.query;
    query.isPattern = !arguments.isLiteral;
    query.encoding = SP_TRY(TextEncoding::named(arguments.encoding));
    if (query.text.empty() && query.glob.empty())
        return fail(ErrorKind::Invalid, "There is nothing to search for.", {},
                    "Give a pattern, or --glob to find files by name.");

    const std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionToRead(arguments.address, arguments.live));
    const std::string &workDir = session->info().workDir;
    const std::string root = path::resolve(workDir, arguments.place);
    const std::string shownRoot = path::isWithin(root, workDir) ? path::relative(root, workDir) : root;

    Json array = Json::array();
    const auto print = [&](const FileMatch &match) -> Result<void> {
        const std::string file = path::below(shownRoot, match.file);
        if (!arguments.json)
            return printLine(printable(
                match.line == 0 ? file
                                : fmt::format("{}:{}:{}", file, match.line, replacedAll(match.text, "\t", " "))));
        array.push_back({{"path", file},
                         {"line", match.line == 0 ? Json() : Json(match.line)},
                         {"text", match.line == 0 ? Json() : Json(match.text)}});
        return {};
    };
    const FileSearchReport report = SP_TRY(searchFiles(*session, root, query, print, context.call));
    if (arguments.json)
        SP_TRY(printJson(array));
    const int status = reportOmissions("Skipped without --all", "Not searched", report.notSearched);
    if (const std::string note = report.encodingNote(query.encoding); !note.empty())
        printNote(note
                  + (arguments.encoding.empty() ? " Name the right encoding with --encoding, such as windows-1252."
                                                : " Try another --encoding."));
    if (report.isTruncated)
        return fail(ErrorKind::TooLarge, fmt::format("Only the first {} results are shown.", report.matches), {},
                    "--limit shows more.");
    return status;
}

} // namespace

void addSearchCommand(Subcommands &commands)
{
    const auto [parser, arguments] =
        commands.add("grep", "Search a session's files by content or by name, running or not", searchSession);
    addAddress(parser, arguments.address);
    addLiveFlag(parser, arguments.live);
    parser.add_option("PATTERN", arguments.query.text, "An RE2 regular expression; without one, file names are listed");
    parser.add_option("PATH", arguments.place, "Where to search; the work directory if not given");
    parser.add_option("-g,--glob", arguments.query.glob,
                      "Search only files that match, such as *.py or src/**/*.{c,h}");
    parser.add_flag("-F,--fixed-strings", arguments.isLiteral, "Treat the pattern as plain text");
    parser.add_flag("-i,--ignore-case", arguments.query.ignoresCase, "Ignore case in the pattern and the glob");
    parser.add_flag("--all", arguments.query.searchesEverywhere, "Also search .git, node_modules and similar folders");
    parser.add_option("--encoding", arguments.encoding,
                      "The encoding of files without a byte order mark; UTF-8 if not given");
    parser.add_option("--limit", arguments.query.maxMatches, "The maximum number of matches; 2000 by default")
        ->check(CLI::Range(1, 10'000'000));
    parser.add_flag("--json", arguments.json, "Print one JSON array");
}

} // namespace sandpiper::cli
