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

} // namespace sandpiper
