#include "core/permissions/command_paths.h"

#include "core/base/formats/shell_syntax.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/permissions/command_words.h"

#include <algorithm>
#include <climits>

namespace sandpiper {
namespace {

bool isAnyOf(std::string_view word, std::initializer_list<std::string_view> choices)
{
    return std::ranges::count(choices, word) > 0;
}

bool isSearch(const std::vector<std::string> &argv)
{
    return isAnyOf(argv[0], {"grep", "egrep", "fgrep", "rg"})
           || (argv[0] == "git" && argv.size() > 1 && argv[1] == "grep");
}

/// Returns whether a search has its pattern at `place`, and not a file.
bool isSearchPattern(const std::vector<std::string> &argv, size_t place)
{
    if (isAnyOf(argv[place - 1], {"-e", "--regexp", "--exclude", "--exclude-dir"})
        || argv[place].starts_with("--exclude") || argv[place].starts_with('!'))
        return true;
    size_t first = argv[0] == "git" ? 2 : 1;
    while (first < place && argv[first].starts_with('-'))
        first += isAnyOf(argv[first], {"-A", "-B", "-C", "-m", "-t", "-g", "--include", "--exclude"}) ? 2 : 1;
    const auto givesPatterns = [](const std::string &word) {
        return word.starts_with("--file") || word.starts_with("--regexp")
               || (word.starts_with('-') && !word.starts_with("--") && word.find_first_of("ef") != std::string::npos);
    };
    return first == place && std::ranges::none_of(argv, givesPatterns);
}

/// Returns whether the program takes its argument at `place` as text, and opens no file of that name.
bool isTextArgument(const ShellCommand &command, const std::vector<std::string> &argv, size_t place)
{
    // What is piped or substituted may become another command's path.
    const bool onlyPrints = !command.isPiped && !command.isSubstituted;
    if (isAnyOf(argv[0], {"echo", "printf", "ls"}))
        return onlyPrints;
    const auto isOption = [](const std::string &word) { return word.starts_with('-'); };
    const auto hasWord = [&argv](const char *start) {
        return std::ranges::any_of(argv, [start](const std::string &word) { return word.starts_with(start); });
    };
    if (argv[0] == "find")
        return onlyPrints && !hasWord("-exec") && !hasWord("-ok") && !hasWord("-delete") && !hasWord("-f");
    // The first operand is a filter, unless that is read from a file.
    if (isAnyOf(argv[0], {"jq", "yq"}))
        return std::all_of(argv.begin() + 1, argv.begin() + static_cast<std::ptrdiff_t>(place), isOption)
               && !hasWord("-f") && !hasWord("--") && (argv[0] == "jq" || place + 1 < argv.size());
    if (isAnyOf(argv[0], {"test", "[", "[["}))
        return true;
    if (isSearch(argv))
        return isSearchPattern(argv, place);
    const std::string &before = argv[place - 1];
    if (argv[0] == "gh")
        return isAnyOf(before, {"-t", "--title", "-b", "--body", "--notes"});
    if (argv[0] != "git")
        return false;
    const auto takesMessage = [](const std::string &word) {
        return isAnyOf(word, {"commit", "tag", "stash", "merge"});
    };
    return argv[1] == "check-ignore" || (argv[1] == "rm" && hasWord("--cached") && !hasWord("--pathspec"))
           || argv[place].starts_with("--grep=") || before == "--grep"
           || ((isAnyOf(before, {"-m", "-am", "-sm", "-qm", "--message"}) || argv[place].starts_with("--message="))
               && std::ranges::any_of(argv, takesMessage));
}

/// Recognises words such as "row.key" or "self.env", which are fields far more often than files.
bool looksLikeField(const std::string &word)
{
    return (word.ends_with(".key") || word.ends_with(".env")) && word.rfind('.') > 0 && !contains(word, "/");
}

class PathCollector
{
public:
    explicit PathCollector(const std::string &workDir)
        : m_folders{workDir}
    {}

    void addScript(const std::string &line, int depth = 0)
    {
        for (const ShellCommand &command : parseShell(line).commands) {
            const std::vector<std::string> argv = command.arguments();
            constexpr int maxDepth = 4;
            const std::optional<std::string> script = depth < maxDepth ? scriptAmong(argv) : std::nullopt;
            size_t place = 0;
            for (const ShellWord &word : command.words) {
                if (word.role != ShellWord::Role::Argument)
                    addRedirection(word, command, argv);
                else if (word.text == script)
                    addScript(*script, depth + 1);
                else
                    addArgument(word, command, argv, place);
                place += word.role == ShellWord::Role::Argument ? 1 : 0;
            }
            constexpr size_t maxFolders = 4;
            if (argv.size() == 2 && argv[0] == "cd" && m_folders.size() < maxFolders)
                m_folders.push_back(absolute(argv[1], m_folders.back()));
        }
    }

    CommandPaths paths;

private:
    static std::string absolute(const std::string &word, const std::string &folder)
    {
        // The sandbox's user is not known here, and in most images it is root.
        if (word == "~" || word.starts_with("~/"))
            return "/root" + word.substr(1);
        return word.starts_with('/') ? word : path::join(folder, word);
    }

    /// A "cd" may have failed or have been in a subshell, so every folder so far counts.
    void add(std::set<std::string> &kind, const std::string &word) const
    {
        for (const std::string &folder : m_folders) {
            if (!word.empty() && word.size() < PATH_MAX)
                kind.insert(absolute(word, folder));
        }
    }

    void addWritten(const std::string &word)
    {
        add(paths.written, word);
        if (!word.empty() && word.size() < PATH_MAX)
            paths.writtenAsTyped.insert(absolute(word, m_folders.front()));
    }

    /// Adds the word, and also what follows the sign in "--file=X", "HEAD:X" and "@X".
    void addWithEndings(std::set<std::string> &kind, const std::string &word)
    {
        add(kind, word);
        for (const char sign : {'=', ':', '@'}) {
            if (const size_t at = word.find(sign); at != std::string::npos && word.compare(at, 3, "://") != 0)
                add(kind, word.substr(at + 1));
        }
    }

    /// Adds the pieces of a text, in case it is a program for another interpreter.
    void addPieces(std::string text)
    {
        std::ranges::replace_if(text, [](char c) { return contains("\t\n\r;|&<>()`'\",", {&c, 1}); }, ' ');
        for (const std::string &piece : split(text, ' '))
            addWithEndings(looksLikeField(piece) ? paths.doubtful : paths.used, piece);
    }

    void addRedirection(const ShellWord &word, const ShellCommand &command, const std::vector<std::string> &argv)
    {
        const bool isOnlyText = !argv.empty() && isAnyOf(argv[0], {"cat", "tee", "git"}) && !command.isPiped;
        if (word.role == ShellWord::Role::Output)
            addWritten(word.text);
        else if (word.role == ShellWord::Role::Input)
            add(word.hasWildcard ? paths.wildcards : paths.used, word.text);
        else if (word.role == ShellWord::Role::Document && !isOnlyText)
            addPieces(word.text);
    }

    void addArgument(const ShellWord &word, const ShellCommand &command, const std::vector<std::string> &argv,
                     size_t place)
    {
        if (place > 0 && isTextArgument(command, argv, place))
            return;
        if (argv[0] == "cp" && argv.size() == 3 && place == 2 && !argv[1].starts_with('-')) {
            addWritten(word.text);
            return;
        }
        // A listing shows only names, and a search's lines are held back by the file that they come from.
        if (word.hasWildcard && argv[0] != "ls" && !isSearch(argv))
            add(paths.wildcards, word.text);
        if (word.text.find_first_of(" \t\n;|&<>()`'\",") == std::string::npos) {
            addWithEndings(paths.used, word.text);
            return;
        }
        add(looksLikeField(word.text) ? paths.doubtful : paths.used, word.text);
        addPieces(word.text);
    }

    std::vector<std::string> m_folders;
};

} // namespace

CommandPaths pathsInCommand(const std::string &line, const std::string &workDir)
{
    PathCollector collector(workDir);
    collector.addScript(line);
    return std::move(collector.paths);
}

} // namespace sandpiper
