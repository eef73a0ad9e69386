#include "core/base/secrets.h"

#include "core/base/text.h"

#include <re2/re2.h>

#include <deque>

namespace sandpiper {
namespace {

/// Each pattern's first group is kept and the rest of its match is masked.
std::deque<RE2> compileSecretPatterns()
{
    const std::string name =
        R"((?:[\w.-]*(?:passw(?:or)?d|passphrase|secret|token|credential|(?:api|access|private)[_-]?key))"
        R"((?:s|[_.-][\w.-]*|key)?|(?:[\w.-]*[_.-])?(?:pass|auth|pat|key)|[\w.-]+_pwd))";
    // A quote inside a command that is itself quoted reads '\''.
    const std::string value = R"((?:'\\''.*?(?:'\\''|$)|\\"[^"]*(?:"|$)|"[^"]*(?:"|$)|'[^']*(?:'|$)|[^\s'"&;|]+))";
    const std::string inQuotes = R"([^'"\n]+)";

    const std::string sources[] = {
        R"((?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$))",
        R"((?i)(\b(?:authorization|cookie|x-[\w-]*(?:token|key|secret|auth)[\w-]*):\s*))" + inQuotes,
        R"((?i)((?:-H|--header)[\s=]*(?:'\\''|\\?["'])?)" + name + R"(:\s*))" + inQuotes,
        R"((?i)((?:^|[^\w./-]))" + name + R"((?:\s+=\s+|:\s+)))" + value,
        R"((\bhttps?://)[\w.~%-]{8,}(@))",
        R"((\b(?:echo|printf)\s+)[^|;&]+?(\s*\|\s*(?:sudo\s+-S\b|(?:sudo\s+)?chpasswd\b|[^|;&]*--password-stdin)))",
        R"((\bopenssl\b[^|;&]*?\s(?:-k\s+|pass:)))" + value,
        R"((?i)(\bbearer\s+)[\w.~+/=-]{8,})",
        R"((://[^\s/:@]*:)[^\s/]+(@))",
        // An argument that is one assignment, as opposed to a script after -c that begins with one.
        R"((?i)((?:^|\s)(?:[^-\s]\S*|--\S+|-\w*[^c\s]) '(?:--?)?)" + name + R"(=)[^']+)",
        R"((?i)((?:^|[^\w.-]))" + name + R"(=))" + value,
        R"((?i)(\\?["'])" + name + R"(\\?["']\s*[:=]\s*))" + value,
        R"((?i)((?:^|[\s'"])--?)" + name + R"(\s+))" + value,
        R"((?i)(\b(?:configure|config)\s+set\s+\S*(?:secret|token|passw)\S*\s+))" + value,
        R"(((?:^|\s)(?:-u|--user|--proxy-user)[\s=]*['"]?[^\s:'"]*[^\s:'"\d][^\s:'"]*:)[^\s'"]+)",
        R"((\b(?:sshpass|login)\b[^|;&]*?\s-p\s*))" + value,
        R"((\b(?:mysql\w*|mariadb\w*)\b[^|;&]*?\s-p))" + value,
        R"((\bredis-cli\b[^|;&]*?\s-a\s+))" + value,
        R"(()\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{12,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}))",
        R"(()\b(?:xox[abprs]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|hf_[A-Za-z0-9]{20,}|npm_[A-Za-z0-9]{30,}))",
        R"(()\b(?:pypi-[\w-]{40,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
    };

    // Latin-1 lets the patterns step over bytes that are not valid UTF-8.
    std::deque<RE2> patterns;
    for (const std::string &source : sources)
        patterns.emplace_back(source, RE2::Latin1);
    return patterns;
}

} // namespace

std::string maskSecrets(std::string_view text)
{
    static const std::deque<RE2> patterns = compileSecretPatterns();
    std::string masked(text);
    for (const RE2 &pattern : patterns) {
        const std::string_view keptAfter = pattern.NumberOfCapturingGroups() > 1 ? "\\2" : "";
        RE2::GlobalReplace(&masked, pattern, std::string("\\1").append(secretMask).append(keptAfter));
    }
    return masked;
}

std::string maskSecretsByLine(std::string_view text)
{
    std::string masked;
    bool isInKey = false;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        const bool isKeysEdge = contains(line, "PRIVATE KEY-----");
        // A patch's sign at the start of a line is no part of what follows it.
        const size_t sign = line.starts_with('+') || line.starts_with('-') ? 1 : 0;
        const bool hidesAll = isInKey || isKeysEdge;
        masked.append(line.substr(0, sign)).append(hidesAll ? std::string(secretMask) : maskSecrets(line.substr(sign)));
        masked += text.substr(line.size(), 1);
        isInKey = isKeysEdge ? !contains(line, "-----END") : isInKey && !line.starts_with("diff --git ");
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return masked;
}

std::string withoutSecret(std::string text, std::string_view secret)
{
    constexpr size_t shortestMasked = 8;
    return secret.size() < shortestMasked ? text : replacedAll(std::move(text), secret, secretMask);
}

} // namespace sandpiper
