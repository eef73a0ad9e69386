#include "core/run/settings_copy.h"

#include "core/base/formats/json.h"
#include "core/base/formats/text_encoding.h"
#include "core/base/path.h"
#include "core/base/secrets/credential_files.h"
#include "core/base/secrets/masking.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <re2/re2.h>

#include <algorithm>
#include <sstream>

namespace sandpiper::run {
namespace {

bool namesCredentials(const std::string &name)
{
    // Codex's env_key names a variable, and is no key itself.
    static const RE2 credential(
        R"((?i).*(api[-_]?keys?|[-_]key|token|secret|passw(or)?d|credentials?|authorization|headers|params))");
    return name != "env_key" && RE2::FullMatch(name, credential);
}

/// Returns whether the value may stay.
bool removeCredentialsFrom(Json &value)
{
    if (!value.is_structured())
        return maskSecrets(JsonView(value).text()) == JsonView(value).text();
    for (auto item = value.begin(); item != value.end();) {
        const bool isNamed = value.is_object() && !item->is_boolean() && namesCredentials(item.key());
        item = !isNamed && removeCredentialsFrom(*item) ? std::next(item) : value.erase(item);
    }
    return true;
}

Result<std::string> jsonWithoutCredentials(const std::string &text, const std::vector<std::string> &leftOut)
{
    Json document = SP_TRY(parseJson(text, JsonComments::Skipped));
    if (!document.is_object())
        return fail(ErrorKind::Malformed, "It is not a JSON object.");
    for (const std::string &section : leftOut)
        document.erase(section);
    removeCredentialsFrom(document);
    return toJsonText(document, 2) + "\n";
}

/// Returns whether a value goes on past its last line, as in an open bracket or triple quotes.
bool isUnfinished(std::string entry)
{
    static const RE2 closed(R"re((?s)""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)+"|'[^'\n]+'|#[^\n]*)re");
    RE2::GlobalReplace(&entry, closed, "");
    const auto count = [&entry](char one, char other) {
        return std::ranges::count(entry, one) + std::ranges::count(entry, other);
    };
    return count('[', '{') > count(']', '}') || contains(entry, R"(""")") || contains(entry, "'''");
}

/// Handles TOML, YAML and .env files, in all of which an entry starts on a line with its name.
std::string entriesWithoutCredentials(const std::string &text, const std::vector<std::string> &leftOut, bool isYaml)
{
    static const RE2 table(R"(^\s*\[+\s*([^\]]*?)\s*\])");
    static const RE2 assignment(R"(^[\s#-]*(?:export\s+)?["']?([\w.-]+)["']?\s*[:=])");
    static const RE2 innerName(R"([{,]\s*["']?([\w.-]+)["']?\s*[:=])");
    const auto isUnwanted = [&leftOut](const std::string &name) {
        const std::vector<std::string> parts = split(replacedAll(name, "\"", ""), '.');
        return !parts.empty()
               && (std::ranges::count(leftOut, parts.front()) > 0 || std::ranges::any_of(parts, namesCredentials));
    };
    const auto hasCredentials = [&](const std::string &entry) {
        re2::StringPiece rest(entry);
        for (std::string name; RE2::FindAndConsume(&rest, innerName, &name);) {
            if (namesCredentials(name))
                return true;
        }
        return !contains(entry.substr(0, entry.find('=')), "env_key") && maskSecrets(entry) != entry;
    };

    std::string kept;
    bool isInUnwantedTable = false;
    std::optional<size_t> droppedIndent;
    std::istringstream lines(text);
    for (std::string entry, more; std::getline(lines, entry);) {
        while (isUnfinished(entry) && std::getline(lines, more))
            entry += "\n" + more;
        // In YAML, what is indented below a name, or listed there, is its value.
        const size_t indent = entry.find_first_not_of(" -");
        if (droppedIndent && (indent > *droppedIndent || trimmed(entry).empty()))
            continue;
        droppedIndent.reset();
        std::string name;
        if (!isYaml && RE2::PartialMatch(entry, table, &name))
            isInUnwantedTable = isUnwanted(name);
        RE2::PartialMatch(entry, assignment, &name);
        if (!isInUnwantedTable && !isUnwanted(name) && !hasCredentials(entry))
            kept += entry + "\n";
        else if (isYaml && !trimmed(entry).starts_with('#'))
            droppedIndent = indent;
    }
    return kept;
}

/// Returns the value of the first entry with that name, in any case and with either "_" or "-" in it.
std::string valueIn(const std::string &text, const std::string &name)
{
    const RE2 entry(R"((?im)^(?:[^#\n/]*[\s{,"'])?)" + replacedAll(name, "_", "[_-]")
                    + R"(["']?\s*[:=][ \t]*["']?([^\s"',]+))");
    std::string value;
    RE2::PartialMatch(text, entry, &value);
    return value;
}

void findModelAddresses(SettingsCopy &copy, const KnownAgent &agent, const std::string &text)
{
    for (const AgentKey &key : agent.keys) {
        for (const std::string &variable : key.urlVariables) {
            if (const std::string url = valueIn(text, variable); url.starts_with("http"))
                copy.keyUrls.try_emplace(key.name, url);
        }
    }
    // Codex's settings choose one of several providers, each of which is a table.
    const std::string chosen = valueIn(text, "model_provider");
    const RE2 table(R"((?m)^\s*\[model_providers\.["']?)" + RE2::QuoteMeta(chosen)
                    + R"(["']?\]((?s:.*?))(?:^\s*\[|\z))");
    if (std::string provider; RE2::PartialMatch(text, table, &provider) && !valueIn(provider, "base_url").empty())
        copy.provider = {valueIn(provider, "base_url"), valueIn(provider, "env_key")};
}

void addSetting(SettingsCopy &copy, const KnownAgent &agent, const std::string &home, const std::string &file,
                int depth)
{
    constexpr int maxDepth = 8;
    const Result<std::string> real = realPath(path::join(home, file));
    if (!real)
        return;
    if (depth > maxDepth || copy.files.size() + copy.skipped.size() >= SettingsCopy::maxFiles) {
        copy.skipped.push_back(file);
        return;
    }
    // A link may lead anywhere. Only a file that the agent's description names itself may be one such as .env.
    if (isCredentialFile(*real) && (depth > 0 || path::name(*real) != path::name(file)))
        return;
    if (const auto names = namesIn(*real, SettingsCopy::maxFiles + 1)) {
        for (const std::string &name : *names) {
            if (!name.starts_with('.'))
                addSetting(copy, agent, home, path::below(file, name), depth + 1);
        }
        return;
    }
    const Result<std::string> bytes = readFile(*real, mebibyte);
    const Result<std::string> text =
        bytes.and_then([&](const std::string &read) { return withoutCredentials(file, read, agent.settingsLeftOut); });
    if (!text) {
        if (depth == 0)
            copy.notes.push_back("The agent does not get your ~/" + printable(file) + ". " + text.error().text());
        else
            copy.skipped.push_back(file);
        return;
    }
    copy.files[file] = *text;
    if (contains(*text, secretMask) && !contains(*bytes, secretMask))
        copy.notes.push_back("A likely credential is masked in the agent's copy of ~/" + printable(file) + ".");
    if (depth == 0 && !file.ends_with(".md"))
        findModelAddresses(copy, agent, decodeFile(*bytes).value_or(DecodedText()).text);
}

} // namespace

Result<std::string> withoutCredentials(const std::string &file, std::string_view bytes,
                                       const std::vector<std::string> &leftOut)
{
    const std::optional<DecodedText> decoded = decodeFile(bytes);
    if (!decoded)
        return fail(ErrorKind::Malformed, "It is not text.");
    const std::string ending = lowercase(file.substr(file.rfind('.') + 1));
    if (ending == "json" || ending == "jsonc")
        return jsonWithoutCredentials(decoded->text, leftOut);
    if (const bool isYaml = ending == "yml" || ending == "yaml"; isYaml || ending == "toml" || ending == "env")
        return entriesWithoutCredentials(decoded->text, leftOut, isYaml);
    return maskLiteralSecrets(decoded->text);
}

SettingsCopy copySettings(const KnownAgent &agent, const std::string &home)
{
    SettingsCopy copy;
    for (const std::string &file : agent.settings)
        addSetting(copy, agent, home, file, 0);
    if (!copy.skipped.empty())
        copy.notes.push_back("The agent does not get ~/" + printable(copy.skipped.front())
                             + (copy.skipped.size() > 1 ? " and more of your settings" : "")
                             + ". Only readable text is copied, up to 1,000 files of 1 MiB each and 8 folders deep.");
    return copy;
}

} // namespace sandpiper::run
