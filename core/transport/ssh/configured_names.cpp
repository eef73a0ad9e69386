#include "core/transport/ssh/configured_names.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/ssh/address.h"

#include <algorithm>
#include <glob.h>
#include <set>
#include <utility>

namespace sandpiper::ssh {
namespace {

constexpr size_t maxConfigFiles = 1000;

/// Returns the keyword and its arguments, without quotes or a comment.
std::vector<std::string> wordsOfLine(std::string_view line)
{
    std::vector<std::string> words;
    std::string word;
    char quote = 0;
    for (const char c : std::string(line) + " ") {
        const bool endsKeyword = c == '=' && (words.empty() || (words.size() == 1 && word.empty()));
        if (quote ? c == quote : (c == '"' || c == '\''))
            quote = quote ? '\0' : c;
        else if (!quote && c == '#' && word.empty())
            break;
        else if (quote || !(std::isspace(static_cast<unsigned char>(c)) || endsKeyword))
            word += c;
        else if (!word.empty())
            words.push_back(std::exchange(word, {}));
    }
    return words;
}

std::vector<std::string> filesMatching(const std::string &pattern)
{
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);
    std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return files;
}

} // namespace

std::vector<std::string> configuredNames(const std::string &configFile, const std::string &home)
{
    std::set<std::string> names;
    std::set<std::string> seen;
    std::vector<std::string> ahead = {configFile};
    while (!ahead.empty() && seen.size() < maxConfigFiles) {
        const std::string file = ahead.back();
        ahead.pop_back();
        if (!seen.insert(realPath(file).value_or(file)).second)
            continue;
        for (const std::string &line : split(readFile(file, 4 * mebibyte).value_or(""), '\n')) {
            const std::vector<std::string> words = wordsOfLine(line);
            for (size_t place = 1; place < words.size(); ++place) {
                const std::string keyword = lowercase(words.front());
                const std::string &word = words[place];
                if (keyword == "host" && parseAddress(word) == Address{word})
                    names.insert(word);
                if (keyword != "include")
                    continue;
                const std::string pattern =
                    word.starts_with("~/") ? home + word.substr(1) : path::resolve(home + "/.ssh", word);
                std::ranges::move(filesMatching(pattern), std::back_inserter(ahead));
            }
        }
    }
    return {names.begin(), names.end()};
}

} // namespace sandpiper::ssh
