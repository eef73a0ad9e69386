#include "core/store/tokens.h"

#include "core/base/formats/document.h"
#include "core/base/formats/text_encoding.h"
#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int tokensVersion = 1;
constexpr std::string_view inKeychain = "keychain:";
constexpr std::string_view inFile = "file:";

/// This is long enough for someone to unlock a keychain or type a passphrase.
constexpr Milliseconds tokenTimeout = 2min;

} // namespace

Tokens::Tokens(Environment environment, const std::string &settingsFolder)
    : m_environment(std::move(environment))
    , m_file(path::join(settingsFolder, "tokens.json"))
{}

Result<std::string> Tokens::checked(std::string_view token, const std::string &source)
{
    constexpr size_t maxLength = 4096;
    const DecodedText decoded = decodeFile(token).value_or(DecodedText{std::string(token)});
    token = trimmed(decoded.text);
    if (token.empty())
        return fail(ErrorKind::Invalid, source + " is empty.");
    if (decoded.hasEscapes || token.size() > maxLength
        || !std::ranges::all_of(token, [](char c) { return c >= ' ' && c <= '~'; }))
        return fail(
            ErrorKind::Invalid,
            fmt::format("{} is not a token: a token is one line of at most {} ASCII characters.", source, maxLength));
    return std::string(token);
}

Result<std::string> Tokens::fetch(const HostConfig &host, const Call &call) const
{
    if (const std::string variable = host.option(token_option::variable); !variable.empty()) {
        // A name with lower-case letters may be a token that was put in the wrong place.
        const bool looksLikeName = std::ranges::none_of(variable, [](unsigned char c) { return std::islower(c); });
        if (m_environment.get(variable).empty())
            return fail(ErrorKind::Denied,
                        fmt::format("The token's variable{} is not set.",
                                    looksLikeName ? ", " + printable(variable) + "," : ""),
                        {}, "Set it where Sandpiper is started, or edit the host.");
        return checked(m_environment.get(variable), "The value of " + printable(variable));
    }
    if (const std::string command = host.option(token_option::command); !command.empty())
        return fetchByCommand(command, call.within(tokenTimeout));
    if (!host.option(token_option::kept).empty())
        return fetchKept(host, call);
    return fail(ErrorKind::Denied, "This host has no token.", {}, "Edit the host to give it one.");
}

Result<std::string> Tokens::fetchByCommand(const std::string &command, const Call &call) const
{
    Result<ProgramOutput> ran = runForOutput({"/bin/sh", "-c", command}, {}, m_environment, call);
    if (failedWith(ran, ErrorKind::TimedOut))
        return fail(ErrorKind::TimedOut, "The token's command did not finish in time.");
    const ProgramOutput printed = SP_TRY(std::move(ran));
    // The command's output may have the token in it.
    if (printed.exitCode != 0)
        return fail(ErrorKind::Denied, fmt::format("The token's command failed with exit code {}.", printed.exitCode),
                    {}, "Run it in a terminal to see why.");
    // Password managers print their notes after the first line.
    return checked(printed.output.substr(0, printed.output.find('\n')), "The first line from the token's command");
}

Result<std::string> Tokens::fetchKept(const HostConfig &host, const Call &call) const
{
    const std::string id = host.option(token_option::kept);
    std::string token;
    if (id.starts_with(inKeychain) && !m_environment.get(noPromptsVariable).empty()) {
        // A look-up would ask to unlock the keychain, where a search only leaves the secret out.
        constexpr std::string_view label = "secret = ";
        for (const std::string &line :
             split(SP_TRY(askKeychain({"search", "sandpiper", id, "url", host.url}, {}, call)), '\n'))
            token = line.starts_with(label) ? line.substr(label.size()) : token;
        if (token.empty())
            return fail(ErrorKind::Denied, "The keychain is locked, or has no token for this address.");
    } else if (id.starts_with(inKeychain)) {
        token = SP_TRY(askKeychain({"lookup", "sandpiper", id, "url", host.url}, {}, call));
    } else {
        const Json document = SP_TRY(readDocumentIfAny(m_file, tokensVersion));
        const JsonView entry = JsonView(document)["tokens"][id];
        token = entry["url"].text() == host.url ? entry["token"].text() : "";
    }
    if (token.empty())
        return fail(ErrorKind::Denied, "No token is saved for this address.", {},
                    "Edit the host and enter the token again.");
    return checked(token, "The saved token");
}

Result<std::string> Tokens::keep(const std::string &url, const NewToken &token, const Call &call) const
{
    const std::string text = SP_TRY(checked(token.text, "What was entered"));
    std::string id = std::string(token.place == TokenPlace::Keychain ? inKeychain : inFile) + randomHex(12);
    if (token.place == TokenPlace::Keychain) {
        SP_TRY(askKeychain({"store", "--label=Sandpiper: " + url, "sandpiper", id, "url", url}, text, call));
        return id;
    }
    const auto add = [&](Json &document) -> Result<void> {
        document.merge_patch({{"tokens", {{id, {{"url", url}, {"token", text}}}}}});
        return {};
    };
    SP_TRY(editDocument(m_file, tokensVersion, add, call));
    return id;
}

Result<void> Tokens::erase(const HostConfig &host, const Call &call) const
{
    const std::string id = host.option(token_option::kept);
    if (id.starts_with(inKeychain))
        return askKeychain({"clear", "sandpiper", id}, {}, call).map([](const auto &) {});
    const auto drop = [&id](Json &document) -> Result<void> {
        document.merge_patch({{"tokens", {{id, nullptr}}}});
        return {};
    };
    return id.empty() ? Result<void>() : editDocument(m_file, tokensVersion, drop, call);
}

/// libsecret's own program speaks to GNOME Keyring, KWallet and KeePassXC alike, and costs nothing at the start.
Result<std::string> Tokens::askKeychain(std::vector<std::string> words, std::string_view input, const Call &call) const
{
    const std::optional<std::string> program = m_environment.findProgram("secret-tool");
    if (!program)
        return fail(ErrorKind::Unsupported, "There is no keychain to use: secret-tool is not installed.");
    words.insert(words.begin(), *program);
    const ProgramOutput answer = SP_TRY(runForOutput(words, input, m_environment, call.within(tokenTimeout)));
    // An entry that is not there is a failure with nothing said.
    if (answer.exitCode != 0 && (!answer.errors.empty() || !input.empty()))
        return fail(ErrorKind::Unsupported, "There is no keychain to use, or it stayed locked.",
                    std::string(trimmed(answer.errors)));
    return answer.output;
}

} // namespace sandpiper
