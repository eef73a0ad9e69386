#include "core/permissions/command_words.h"

#include "core/base/formats/shell_syntax.h"
#include "core/base/text.h"

#include <set>
#include <utility>

namespace sandpiper {

std::vector<std::string> shellWords(std::string_view line)
{
    std::vector<std::string> words;
    bool isInWord = false;
    char quote = '\0';
    for (size_t at = 0; at < line.size(); ++at) {
        const char c = line[at];
        if (!quote && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
            isInWord = false;
            continue;
        }
        if (!std::exchange(isInWord, true))
            words.emplace_back();
        const bool escapes = c == '\\' && at + 1 < line.size()
                             && (!quote || (quote == '"' && contains("\"\\$`", line.substr(at + 1, 1))));
        if (escapes)
            words.back() += line[++at];
        else if (quote ? c == quote : c == '\'' || c == '"')
            quote = quote ? '\0' : c;
        else
            words.back() += c;
    }
    return words;
}

std::optional<std::string> scriptIn(const std::vector<std::string> &argv)
{
    static const std::set<std::string> shells = {"sh", "/bin/sh", "bash", "/bin/bash"};
    if (argv.size() == 3 && shells.contains(argv[0]) && argv[1] == "-c")
        return argv[2];
    return std::nullopt;
}

std::optional<std::string> scriptAmong(const std::vector<std::string> &argv)
{
    if (argv.empty() || !isShell(argv[0]))
        return std::nullopt;
    bool takesScript = false;
    for (size_t place = 1; place < argv.size(); ++place) {
        const std::string &word = argv[place];
        if (!word.starts_with('-') && !word.starts_with('+'))
            return takesScript ? std::optional(word) : std::nullopt;
        if (word.starts_with("--"))
            continue;
        takesScript = takesScript || contains(word, "c");
        // As in "-o pipefail".
        place += word.ends_with('o') || word.ends_with('O') ? 1 : 0;
    }
    return std::nullopt;
}

} // namespace sandpiper
