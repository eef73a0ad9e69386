#include "core/base/secrets/masking.h"

#include "core/base/formats/shell_syntax.h"
#include "core/base/secrets/secret_signs.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>

namespace sandpiper {
namespace {

/// For each byte of a text, whether it is part of a secret.
using SecretBytes = std::vector<bool>;

/// Calls `visit` with the spans of each match and of its first group. Latin-1 patterns step over any bytes.
template <typename Visit>
void forEachMatch(std::string_view text, const RE2 &pattern, const Visit &visit)
{
    std::array<re2::StringPiece, 2> groups;
    const auto spanOf = [text](re2::StringPiece piece) {
        const size_t begin = piece.data() ? piece.data() - text.data() : 0;
        return SourceSpan{begin, begin + piece.size()};
    };
    for (size_t at = 0; at < text.size()
                        && pattern.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, groups.data(),
                                         static_cast<int>(groups.size()));
         at = spanOf(groups[0]).end)
        visit(spanOf(groups[0]), spanOf(groups[1]));
}

void markSpan(SecretBytes &secret, SourceSpan span)
{
    for (size_t at = span.begin; at < span.end; ++at)
        secret[at] = true;
}

/// Secrets that their own form gives away. None of these forms has room for a quote or an operator of the shell.
void markByShape(std::string_view text, SecretBytes &secret)
{
    static const RE2 shapes[] = {
        {R"(\b(sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{12,}|(?:whsec|spt)_\w{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,})"
         R"(|gl(?:pat|rt|dt)-[\w-]{16,}|xox[abprs]-[\w-]{10,}|xapp-[\w-]{20,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,})"
         R"(|ya29\.[\w.-]{20,}|(?:hf|gsk|dtn)_[A-Za-z0-9]{20,}|npm_[A-Za-z0-9]{30,}|dckr_pat_[\w-]{20,}|hvs\.[\w-]{20,})"
         R"(|do[opr]_v1_\w{40,}|SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-1\w{20,}|pypi-[\w-]{40,})"
         R"(|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
         RE2::Latin1},
        {R"((?i)\bbearer +([\w.~+/=-]{8,}))", RE2::Latin1},
        {R"(://[^\s/:@'"]*:([^\s/'"`;&|<>()\\]+)@)", RE2::Latin1},
        {R"(\bhttps?://([\w.~%-]{8,})(?::|:x-oauth-basic)?@)", RE2::Latin1},
        {R"((?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}))", RE2::Latin1},
        {R"(api\.telegram\.org/bot([\w:-]{20,}))", RE2::Latin1},
        // Lines of a key are long, or the last. A command after a stray heading is neither.
        {R"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:\s|\\n)+(?:Proc-Type|DEK-Info): [\w,-]+)*(?:\s|\\n)*)"
         R"(((?:[A-Za-z0-9+/=]{40,}(?:\s|\\n)*)*(?:[A-Za-z0-9+/=]+(?:\s|\\n)*-----END)?))",
         RE2::Latin1},
    };
    for (const RE2 &shape : shapes) {
        forEachMatch(text, shape, [&](SourceSpan, SourceSpan value) {
            std::string_view found = text.substr(value.begin, value.end - value.begin);
            found.remove_suffix(found.ends_with("-----END") ? std::string_view("-----END").size() : 0);
            markSpan(secret, {value.begin, value.begin + trimmed(found).size()});
        });
    }
}

/// Finds the secrets in one script. Whatever it marks is literal text of a single word, so that no mask takes an
/// operator, a substitution or another word with it. A quoted word may be a script itself, and is searched as one.
class SecretFinder
{
public:
    SecretFinder(std::string_view text, int depth)
        : m_text(text)
        , m_depth(depth)
        , m_script(parseShell(text))
        , m_secret(text.size())
    {}

    SecretBytes find()
    {
        const std::vector<ShellCommand> &commands = m_script.commands;
        for (size_t place = 0; place < commands.size(); ++place)
            searchCommand(commands[place],
                          commands[place].isPiped && place + 1 < commands.size() ? &commands[place + 1] : nullptr);
        std::ranges::sort(m_literals, {}, [](const Literal &one) { return one.origin().span.begin; });
        searchAfterNames();
        for (const SourceSpan &comment : m_script.comments) {
            const SecretBytes inner = searchInside(m_text.substr(comment.begin, comment.end - comment.begin));
            for (size_t at = 0; at < inner.size(); ++at)
                m_secret[comment.begin + at] = inner[at];
        }
        return std::move(m_secret);
    }

private:
    /// One byte of a word's text.
    struct Literal
    {
        const ShellWord *word;
        size_t offset;
        bool isParsedAgain; ///< As the arguments of eval and ssh are, whose quotes therefore protect nothing.

        [[nodiscard]] const ShellWord::Origin &origin() const { return word->origins[offset]; }
    };

    static constexpr int maxDepth = 8;
    static constexpr std::string_view operators = " \t\r\n;&|<>()`";

    [[nodiscard]] SecretBytes searchInside(std::string_view text) const
    {
        return m_depth < maxDepth && mayHaveSecretSigns(text) ? SecretFinder(text, m_depth + 1).find() : SecretBytes();
    }

    void mark(const ShellWord &word, size_t from, size_t to, bool isParsedAgain)
    {
        if (isParsedAgain)
            to = std::min(to, word.text.find_first_of(operators, from));
        for (size_t offset = from; offset < std::min(to, word.text.size()); ++offset)
            markSpan(m_secret, word.origins[offset].span);
    }

    void searchCommand(const ShellCommand &command, const ShellCommand *reader)
    {
        const std::vector<std::string> argv = command.arguments();
        std::vector<Literal> arguments;
        bool isParsedAgain = false;
        bool hasShell = false;
        for (const ShellWord &word : command.words) {
            if (word.role == ShellWord::Role::Argument)
                arguments.push_back({&word, 0, isParsedAgain});
            for (size_t offset = 0; offset < word.text.size(); ++offset)
                m_literals.push_back({&word, offset, isParsedAgain});
            searchWord(word, isParsedAgain);
            isParsedAgain = isParsedAgain || word.text == "eval" || word.text == "ssh" || word.text == "watch"
                            || (hasShell && word.text.starts_with('-') && word.text.ends_with('c'));
            hasShell = hasShell || isShell(word.text) || word.text == "su";
        }
        for (const auto &[place, offset] : secretArgumentsIn(argv))
            mark(*arguments[place].word, offset, std::string::npos, arguments[place].isParsedAgain);

        const bool prints = !argv.empty() && (argv[0] == "echo" || argv[0] == "printf" || argv[0] == "yes");
        for (size_t place = 1; prints && reader && place < argv.size(); ++place) {
            if (argv[place] != "-n" && argv[place] != "-e" && !argv[place].starts_with("%s"))
                searchInput(*arguments[place].word, *reader);
        }
        for (const ShellWord &word : command.words) {
            if (word.role == ShellWord::Role::Document)
                searchInput(word, command);
        }
    }

    void searchInput(const ShellWord &input, const ShellCommand &reader)
    {
        const auto [known, isNew] = m_inputs.try_emplace(&reader);
        if (isNew) {
            const std::vector<std::string> argv = reader.arguments();
            known->second = {readsSecretFromInput(argv), std::ranges::any_of(argv, isShell)};
        }
        // What follows the password on its way to "sudo -S sh" is a script.
        const auto [isSecret, reachesShell] = known->second;
        if (isSecret)
            mark(input, 0, input.text.find_last_not_of('\n') + 1, reachesShell);
    }

    void searchWord(const ShellWord &word, bool isParsedAgain)
    {
        if (std::ranges::none_of(word.origins, &ShellWord::Origin::isQuoted))
            return;
        const SecretBytes inner = searchInside(word.text);
        for (size_t offset = 0; offset < inner.size(); ++offset) {
            if (inner[offset])
                mark(word, offset, offset + 1, false);
        }
        // A word that is all one URL is no script, so its password may have any characters.
        static const RE2 url(R"(^(?:[\w-]+=)?[\w+:]+://[^\s/:@]*:([^\s/]+)@[\w.:-]+(?:/\S*)?$)", RE2::Latin1);
        forEachMatch(word.text, url,
                     [&](SourceSpan, SourceSpan value) { mark(word, value.begin, value.end, isParsedAgain); });
    }

    /// Returns the value that starts at `at`, with or without a quote. Returns null if this script has no word there,
    /// or if that is in the middle of a quotation, which is searched by itself.
    [[nodiscard]] const Literal *valueAt(size_t at) const
    {
        const auto literalAt = [this](size_t place) -> const Literal * {
            const auto found = std::ranges::lower_bound(m_literals, place, {},
                                                        [](const Literal &one) { return one.origin().span.begin; });
            return found != m_literals.end() && found->origin().span.begin == place ? &*found : nullptr;
        };
        const Literal *before = at > 0 ? literalAt(at - 1) : nullptr;
        if (at >= m_text.size() || (before && before->origin().isQuoted))
            return nullptr;
        if (const Literal *plain = literalAt(at))
            return plain;
        const size_t quote = at + (m_text.substr(at).starts_with("$'") ? 1 : 0);
        const Literal *quoted = contains("'\"", m_text.substr(quote, 1)) ? literalAt(quote + 1) : nullptr;
        return quoted && quoted->origin().isQuoted ? quoted : nullptr;
    }

    /// In a shell's assignment the value is the rest of the word. In code and data it ends with its quotes, or at a
    /// comma or a closing bracket.
    void markValueAt(size_t at, bool takesRestOfWord, size_t minLength = 1)
    {
        const Literal *value = valueAt(at);
        if (!value)
            return;
        const ShellWord &word = *value->word;
        const bool isQuoted = value->origin().isQuoted;
        size_t end = takesRestOfWord ? word.text.size() : value->offset;
        while (end < word.text.size()
               && (isQuoted ? word.origins[end].isQuoted : !contains(",}]", {&word.text[end], 1})))
            ++end;
        static const RE2 noSecret(R"((?i)(true|false|none|null|[={\[].?),?)", RE2::Latin1);
        const re2::StringPiece text(word.text.data() + value->offset, end - value->offset);
        if (text.size() >= minLength && !RE2::FullMatch(text, noSecret))
            mark(word, value->offset, end, value->isParsedAgain);
    }

    /// After these, a short value is a field, a count or prose: "sort --key 2", "--tokens 512", "auth: add login".
    static size_t minLengthFor(std::string_view name)
    {
        return name == "key" || name == "--key" || name == "auth" || lowercase(name).ends_with("tokens") ? 8 : 1;
    }

    void searchAfterNames()
    {
        // NAME=VALUE, NAME = VALUE, NAME: VALUE, "NAME": VALUE and ['NAME'] = VALUE.
        static const RE2 assigned(R"(([\w.-]+)(?:['"]\]?[ \t]*(?::|=>?)[ \t]*|[ \t]+(?::?=|=>)[ \t]+|:[ \t]+|=))",
                                  RE2::Latin1);
        forEachMatch(m_text, assigned, [this](SourceSpan whole, SourceSpan span) {
            const std::string_view name = m_text.substr(span.begin, span.end - span.begin);
            const bool isAssignment = whole.end == span.end + 1;
            const bool isFileInMessage = !isAssignment && span.begin > 0 && m_text[span.begin - 1] == '/';
            if (!m_secret[span.begin] && !isFileInMessage && isSecretName(name))
                markValueAt(whole.end, isAssignment, minLengthFor(name));
        });

        static const RE2 option(R"((?:^|[ \t])(--?[\w.-]+))", RE2::Latin1);
        forEachMatch(m_text, option, [this](SourceSpan, SourceSpan span) {
            const std::string_view name = m_text.substr(span.begin, span.end - span.begin);
            const size_t at = std::min(m_text.find_first_not_of(" \t", span.end), m_text.size());
            if (at > span.end && !m_text.substr(at).starts_with('-') && isSecretName(name))
                markValueAt(at, true, minLengthFor(name));
        });

        // Phrases of HTTP, SQL, ODBC, .netrc and openssl. The group is what the value has to begin with.
        static const RE2 phrases[] = {
            {R"((?i)\bauthorization:[ \t]*(?:(?:bearer|basic|token|digest|bot)[ \t]+)?())", RE2::Latin1},
            {R"((?i)(?:\b(?:password|secret)|\bidentified(?:[ \t]+with[ \t]+\w+)?[ \t]+by)[ \t]*[ (]('))", RE2::Latin1},
            {R"((?i)\bidentified[ \t]+by[ \t]+())", RE2::Latin1},
            {R"((?m)(?:\blogin[ \t]+\S+[ \t]+|^[ \t]+)password[ \t]+())", RE2::Latin1},
            {R"([ \t]pass:())", RE2::Latin1},
            {R"((?i);pwd=())", RE2::Latin1},
            {R"((?i)\b(?:x-[\w-]*(?:token|key|secret|auth)|api-key|private-token):())", RE2::Latin1},
        };
        for (const RE2 &phrase : phrases)
            forEachMatch(m_text, phrase, [this](SourceSpan, SourceSpan value) { markValueAt(value.begin, false); });

        // As in setenv("NAME", "VALUE").
        static const RE2 paired(R"((?i)(?:setenv|putenv|setdefault|setproperty|header|variable)\(['"]([\w.-]+)['"], *)",
                                RE2::Latin1);
        forEachMatch(m_text, paired, [this](SourceSpan whole, SourceSpan name) {
            if (isSecretName(m_text.substr(name.begin, name.end - name.begin)))
                markValueAt(whole.end, false);
        });
    }

    std::string_view m_text;
    int m_depth;
    ShellScript m_script;
    SecretBytes m_secret;
    std::vector<Literal> m_literals;                                ///< In the order of the text.
    std::map<const ShellCommand *, std::pair<bool, bool>> m_inputs; ///< Whether it is a secret, and reaches a shell.
};

SecretBytes secretsIn(std::string_view text)
{
    // Parsing takes some fifty times the text's size. No command is this long, so other text can be read in parts.
    constexpr size_t maxPartBytes = 256 * size_t{1024};
    SecretBytes secret(text.size());
    for (size_t begin = 0; begin < text.size();) {
        std::string_view part = text.substr(begin, maxPartBytes);
        if (const size_t end = part.find_last_of("\n,"); part.size() == maxPartBytes && end != std::string_view::npos)
            part = part.substr(0, end + 1);
        const SecretBytes found = mayHaveSecretSigns(part) ? SecretFinder(part, 0).find() : SecretBytes();
        std::copy(found.begin(), found.end(), secret.begin() + static_cast<std::ptrdiff_t>(begin));
        begin += part.size();
    }
    markByShape(text, secret);
    return secret;
}

std::string withMasks(std::string_view text, const SecretBytes &secret)
{
    std::string masked;
    for (size_t at = 0; at < text.size(); ++at) {
        if (!secret[at])
            masked += text[at];
        else if (at == 0 || !secret[at - 1])
            masked += secretMask;
    }
    return masked;
}

} // namespace

std::string maskSecrets(std::string_view text)
{
    return withMasks(text, secretsIn(text));
}

std::string maskLiteralSecrets(std::string_view text)
{
    SecretBytes secret;
    for (std::string_view rest = text; !rest.empty(); rest = text.substr(secret.size())) {
        const SecretBytes line = secretsIn(rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1));
        secret.insert(secret.end(), line.begin(), line.end());
    }
    markByShape(text, secret);

    static const RE2 mixed(R"([A-Za-z]\d|\d[A-Za-z])", RE2::Latin1);
    static const RE2 code(R"([$(\[{<])", RE2::Latin1);
    for (auto begin = secret.begin(); (begin = std::find(begin, secret.end(), true)) != secret.end();) {
        const auto end = std::find(begin, secret.end(), false);
        // The next character tells a call or an index from a value.
        const std::string value(text.substr(begin - secret.begin(), end - begin + 1));
        if (!RE2::PartialMatch(value, mixed) || RE2::PartialMatch(value, code))
            std::fill(begin, end, false);
        begin = end;
    }
    return withMasks(text, secret);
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
    return secret.size() < minSecretLength ? text : replacedAll(std::move(text), secret, secretMask);
}

std::vector<std::string> secretsAssignedIn(std::string_view text)
{
    static const RE2 assignment(R"re((\w+)=[\\'"]*([^\s\\'";&|$`()<>]+))re", RE2::Latin1);
    std::vector<std::string> secrets;
    std::string name;
    std::string value;
    for (re2::StringPiece rest(text.data(), text.size()); RE2::FindAndConsume(&rest, assignment, &name, &value);) {
        if (isSecretName(name))
            secrets.push_back(value);
    }
    return secrets;
}

} // namespace sandpiper
