#include "core/agent/output_filter.h"

#include "core/agent/file_text.h"
#include "core/base/secrets/credential_files.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace sandpiper {
namespace {

/// Returns the file that a line of a search comes from: "FILE:TEXT", or "FILE-12-TEXT" around a match.
std::string fileNamedAtStart(std::string_view line)
{
    size_t end = line.find(':');
    for (size_t dash = line.find('-'); dash < end; dash = line.find('-', dash + 1)) {
        const size_t after = line.find_first_not_of("0123456789", dash + 1);
        if (after != std::string_view::npos && after > dash + 1 && line[after] == '-'
            && isCredentialFile(line.substr(0, dash)))
            end = dash;
    }
    constexpr size_t maxNameLength = 500;
    const std::string_view file = line.substr(0, end);
    // "cat: .env: No such file" and "KeyError: x" name no file of a search.
    const bool isSearchLine = end < maxNameLength && !line.substr(end).starts_with(": ") && !contains(file, " ");
    return isSearchLine && (file.find_first_of("./") != std::string_view::npos || isCredentialFile(file))
               ? std::string(file)
               : "";
}

/// Returns whether a line looks like part of a private key, or like a token that has a file to itself.
bool looksLikeKeyLine(std::string_view line)
{
    constexpr size_t minLength = 32;
    const auto isOfKey = [](unsigned char c) { return std::isalnum(c) || contains("+/=_-", std::string(1, c)); };
    return trimmed(line).size() >= minLength && std::ranges::all_of(trimmed(line), isOfKey);
}

/// Adds the lines of a text that look like secrets, each with what may be shown in its place.
void addSecretLines(std::string_view contents, std::map<std::string, std::string> &lines)
{
    for (const std::string_view whole : linesIn(contents)) {
        const std::string line(trimmed(whole));
        if (std::string masked = maskSecrets(line); masked != line)
            lines[line] = std::move(masked);
        else if (looksLikeKeyLine(line))
            lines[line] = secretMask;
    }
}

} // namespace

std::string withoutDeniedContents(GuardedWorkspace &workspace, const std::string &output)
{
    if (output.empty())
        return output;
    std::string shown;
    std::map<std::string, bool> isDenied;
    for (const std::string_view line : linesIn(output)) {
        const std::string file = fileNamedAtStart(line);
        const auto [known, isNew] = isDenied.try_emplace(file);
        if (isNew && !file.empty())
            known->second = workspace.hides(ToolOperation::Read, workspace.whole(file));
        if (!known->second)
            shown.append(line).append("\n");
        else if (isNew)
            shown += file + ": (not shown, because the rules deny reading this file)\n";
    }
    if (!output.ends_with('\n') && shown.ends_with('\n'))
        shown.pop_back();

    // Most output has nothing like a secret in it, and should cost no look at the files.
    if (maskSecretsByLine(shown) == shown && std::ranges::none_of(linesIn(shown), looksLikeKeyLine))
        return shown;
    const Result<std::vector<std::string>> credentials = workspace.deniedCredentials();
    if (!credentials)
        shown += "\n(Everything that looks like a secret is masked, because the workspace's credential files could not "
                 "all be checked.)";
    std::map<std::string, std::string> secretLines;
    for (const std::string &contents : credentials.value_or(std::vector{shown}))
        addSecretLines(contents, secretLines);
    for (const auto &[line, masked] : secretLines)
        shown = replacedAll(std::move(shown), line, masked);
    return shown;
}

} // namespace sandpiper
