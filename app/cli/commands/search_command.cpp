#include "app/cli/output.h"
#include "app/cli/session_choice.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/gate/fleet_search.h"
#include "core/workspace/file_search.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace sandpiper::cli {
namespace {

struct SearchArguments
{
    std::string address;
    std::string place = ".";
    std::string filter;
    FileQuery query;
    std::string encoding;
    bool isLiteral = false;
    bool json = false;
    bool live = false;
};

std::string matchAsText(const std::string &file, const FileMatch &match)
{
    return printable(match.line == 0 ? file
                                     : fmt::format("{}:{}:{}", file, match.line, replacedAll(match.text, "\t", " ")));
}

Json matchAsJson(const std::string &file, const FileMatch &match)
{
    return {{"path", file},
            {"line", match.line == 0 ? Json() : Json(match.line)},
            {"text", match.line == 0 ? Json() : Json(match.text)}};
}

Failure tooManyMatches(size_t shown)
{
    return fail(ErrorKind::TooLarge,
                shown == 1 ? "Only the first result is shown."
                           : fmt::format("Only the first {} results are shown.", shown),
                {}, "--limit shows more.");
}

Result<int> searchHost(const CommandContext &context, const SearchArguments &arguments, const FileQuery &query)
{
    if (arguments.place != "." || arguments.live)
        return fail(ErrorKind::Invalid, "A path and --live are for one session.", {},
                    "To narrow the search of a host, use --glob or --filter.");
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(SessionAddress::parse(arguments.address).host));
    const ListedRows listed = SP_TRY(listRows(context, {{host->name()}, arguments.filter}));
    if (!listed.isComplete)
        return failed;
    std::vector<std::shared_ptr<SessionHandle>> sessions;
    sessions.reserve(listed.rows.size());
    for (const SessionRow &row : listed.rows)
        sessions.push_back(SP_TRY(host->open(row.info)));

    Json array = Json::array();
    const auto print = [&](const SessionInfo &session, const FileMatch &match) -> Result<void> {
        if (!arguments.json)
            return printLine(matchAsText(session.address() + ":" + match.file, match));
        array.emplace_back(matchAsJson(match.file, match)).update({{"host", session.host}, {"session", session.name}});
        return {};
    };
    const FleetSearchReport report = SP_TRY(searchSessions(sessions, query, print, context.call));
    if (arguments.json)
        SP_TRY(printJson(array));
    const int status = reportOmissions("Skipped", "Not searched", report.notSearched);
    printNote(fmt::format("Searched {} of {}.", report.searched, counted(sessions.size(), "session")));
    return report.isTruncated ? Result<int>(tooManyMatches(report.matches)) : status;
}

Result<int> searchSession(const CommandContext &context, const SearchArguments &arguments)
{
    FileQuery query = arguments.query;
    query.isPattern = !arguments.isLiteral;
    query.encoding = SP_TRY(TextEncoding::named(arguments.encoding));
    if (query.text.empty() && query.glob.empty())
        return fail(ErrorKind::Invalid, "There is nothing to search for.", {},
                    "Give a pattern, or --glob to find files by name.");

    if (SessionAddress::parse(arguments.address).nameOrId.empty())
        return searchHost(context, arguments, query);
    if (!arguments.filter.empty())
        return fail(ErrorKind::Invalid, "--filter chooses among a host's sessions.", {}, "Name only the host.");

    const std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionToRead(arguments.address, arguments.live));
    const std::string &workDir = session->info().workDir;
    const std::string root = path::resolve(workDir, arguments.place);
    const std::string shownRoot = path::isWithin(root, workDir) ? path::relative(root, workDir) : root;

    Json array = Json::array();
    const auto print = [&](const FileMatch &match) -> Result<void> {
        const std::string file = path::below(shownRoot, match.file);
        if (!arguments.json)
            return printLine(matchAsText(file, match));
        array.push_back(matchAsJson(file, match));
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
        return tooManyMatches(report.matches);
    return status;
}

} // namespace

void addSearchCommand(Subcommands &commands)
{
    const auto [parser, arguments] =
        commands.add("grep", "Search the files of a session or a whole host, running or not", searchSession);
    parser.add_option("HOST[/SESSION]", arguments.address, "A session, or a host for all of its sessions")->required();
    addFilterOption(parser, arguments.filter, "Only the host's sessions that match, such as 'tenant:acme'");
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
