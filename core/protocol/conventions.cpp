#include "core/protocol/conventions.h"

#include "core/base/text.h"
#include "core/model/hosts/host_config.h"

#include <fmt/format.h>

namespace sandpiper {

Result<void> checkServiceName(std::string_view name, const std::string &what)
{
    // This is one character longer than Sandpiper's own names may be.
    constexpr size_t maxLength = 64;
    if (checkName(name)
        || (name.size() == maxLength && checkName(name.substr(0, maxLength - 1))
            && checkName(fmt::format("a{}", name.back()))))
        return {};
    return fail(ErrorKind::Invalid, fmt::format("“{}” cannot be a session's {}.", printable(name), what), {},
                "Use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit.");
}

std::string loggedCommand(const std::vector<std::string> &argv)
{
    std::vector<std::string> words;
    for (const std::string &word : argv) {
        const bool isPlain = commandLine({word}) == word;
        words.push_back(isPlain ? word : "'" + replacedAll(word, "'", "'\"'\"'") + "'");
    }
    return joined(words, " ");
}

} // namespace sandpiper
