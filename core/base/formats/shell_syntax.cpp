#include "core/base/formats/shell_syntax.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <utility>

namespace sandpiper {
namespace {

bool isAmong(char c, std::string_view characters)
{
    return characters.find(c) != std::string_view::npos;
}

class ShellParser
{
public:
    explicit ShellParser(std::string_view script)
        : m_script(script)
    {}

    ShellScript parse()
    {
        readCommands('\0');
        return std::move(m_parsed);
    }

private:
    using Role = ShellWord::Role;

    /// A here-document whose lines begin after the next line break.
    struct PendingDocument
    {
        size_t command;
        std::string delimiter;
        bool isLiteral;
    };

    static constexpr int maxDepth = 32;

    [[nodiscard]] bool atEnd() const { return m_at >= m_script.size(); }
    [[nodiscard]] bool sees(std::string_view text) const { return m_script.substr(m_at).starts_with(text); }

    bool take(std::string_view text)
    {
        const bool isThere = sees(text);
        m_at += isThere ? text.size() : 0;
        return isThere;
    }

    void skipBlanks()
    {
        while (take(" ") || take("\t") || take("\r") || take("\\\n")) {
        }
    }

    /// Reads up to and including `closer`, or to the end.
    void readCommands(char closer)
    {
        std::vector<ShellCommand> commands(1);
        std::vector<PendingDocument> pending;
        int openParentheses = 0;
        int openCases = 0;
        for (skipBlanks(); !atEnd(); skipBlanks()) {
            const char c = m_script[m_at];
            if (closer != '\0' && c == closer && (c == '`' || (openParentheses == 0 && openCases == 0))) {
                ++m_at;
                break;
            }
            if (c == '#') {
                const size_t end = m_script.find_first_of(closer == '`' ? "\n`" : "\n", m_at);
                m_parsed.comments.push_back({m_at + 1, std::min(end, m_script.size())});
                m_at = m_parsed.comments.back().end;
            } else if (isAmong(c, ";&|()\n")) {
                const bool isOr = take("||");
                m_at += isOr ? 0 : 1;
                openParentheses = std::max(0, openParentheses + (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0));
                m_parsed.hasParentheses = m_parsed.hasParentheses || c == '(' || c == ')';
                if (!commands.back().words.empty()) {
                    commands.back().isPiped = c == '|' && !isOr;
                    commands.emplace_back();
                }
                for (const PendingDocument &document : c == '\n' ? std::exchange(pending, {}) : decltype(pending)())
                    commands[document.command].words.push_back(readDocument(document));
            } else if (seesRedirection()) {
                readRedirection(commands, pending, closer);
            } else {
                const ShellWord &word = commands.back().words.emplace_back(readWord(closer));
                // The patterns of a case end in ")", which must not end a substitution.
                if (commands.back().words.size() == 1)
                    openCases = std::max(0, openCases + (word.text == "case" ? 1 : 0) - (word.text == "esac" ? 1 : 0));
            }
        }
        for (ShellCommand &command : commands) {
            command.isSubstituted = closer != '\0';
            if (!command.words.empty())
                m_parsed.commands.push_back(std::move(command));
        }
    }

    [[nodiscard]] bool seesRedirection() const
    {
        const size_t sign = m_at + (m_script[m_at] >= '0' && m_script[m_at] <= '9' ? 1 : 0);
        return sign < m_script.size() && isAmong(m_script[sign], "<>");
    }

    void readRedirection(std::vector<ShellCommand> &commands, std::vector<PendingDocument> &pending, char closer)
    {
        static constexpr std::pair<std::string_view, Role> signs[] = {
            {"<<<", Role::Document}, {"<<-", Role::Descriptor}, {"<<", Role::Descriptor}, {"<&", Role::Input},
            {"<>", Role::Output},    {"<", Role::Input},        {">>", Role::Output},     {">&", Role::Output},
            {">|", Role::Output},    {">", Role::Output}};
        m_at = m_script.find_first_of("<>", m_at);
        const auto &[sign, role] = *std::ranges::find_if(signs, [this](const auto &one) { return sees(one.first); });
        take(sign);
        skipBlanks();
        ShellWord word = readWord(closer);
        const bool namesDescriptor = sign.ends_with('&') && (word.text == "-" || parseInteger<int>(word.text));
        word.role = namesDescriptor ? Role::Descriptor : role;
        if (role == Role::Descriptor && !word.text.empty())
            pending.push_back({commands.size() - 1, word.text, word.text.size() != word.span.end - word.span.begin});
        commands.back().words.push_back(std::move(word));
    }

    ShellWord readDocument(const PendingDocument &document)
    {
        ShellWord word{Role::Document, {m_at, m_at}};
        while (!atEnd()) {
            const size_t lineEnd = std::min(m_script.find('\n', m_at), m_script.size());
            if (trimmed(m_script.substr(m_at, lineEnd - m_at)) == document.delimiter) {
                m_at = lineEnd;
                break;
            }
            while (!atEnd() && m_at <= lineEnd) {
                if (document.isLiteral)
                    keep(word, 1, true);
                else
                    readExpandable(word, "$`\\", true);
            }
            word.span.end = m_at;
        }
        return word;
    }

    ShellWord readWord(char closer)
    {
        ShellWord word{Role::Argument, {m_at, m_at}};
        while (!atEnd() && !isAmong(m_script[m_at], " \t\r\n;&|()<>") && !(closer == '`' && sees("`"))) {
            if (isAmong(m_script[m_at], "'\"") || sees("$'")) {
                readQuoted(word);
            } else {
                word.hasWildcard = word.hasWildcard || isAmong(m_script[m_at], "*?[");
                readExpandable(word, {}, false);
            }
        }
        word.span.end = m_at;
        return word;
    }

    void readQuoted(ShellWord &word)
    {
        const bool hasEscapes = take("$");
        const char quote = m_script[m_at];
        word.expands = word.expands || hasEscapes;
        if (!isClosed(quote, hasEscapes || quote == '"')) {
            m_parsed.isWellFormed = false;
            keep(word, 1, false);
            return;
        }
        for (++m_at; !atEnd() && m_script[m_at] != quote;) {
            if (quote == '"')
                readExpandable(word, "$`\\\"", true);
            else
                keep(word, hasEscapes && (sees("\\'") || sees("\\\\")) ? 2 : 1, true);
        }
        m_parsed.isWellFormed = take({&quote, 1}) && m_parsed.isWellFormed;
    }

    [[nodiscard]] bool isClosed(char quote, bool hasEscapes) const
    {
        size_t at = m_at + 1;
        while (at < m_script.size() && m_script[at] != quote)
            at += hasEscapes && m_script[at] == '\\' ? 2 : 1;
        return at < m_script.size();
    }

    /// Reads one character, escape or substitution. In quotes, a backslash escapes only what is `escapable`.
    void readExpandable(ShellWord &word, std::string_view escapable, bool isQuoted)
    {
        if (take("\\\n"))
            return;
        if (sees("\\") && m_at + 1 < m_script.size() && (!isQuoted || isAmong(m_script[m_at + 1], escapable))) {
            keep(word, 2, true);
            return;
        }
        const char closer = sees("`") ? '`' : sees("$(") ? ')' : '\0';
        word.expands = word.expands || closer != '\0' || sees("$");
        if (closer == '\0' || m_depth == maxDepth) {
            m_parsed.isWellFormed = m_parsed.isWellFormed && closer == '\0';
            keep(word, 1, isQuoted);
            return;
        }
        m_at += closer == '`' ? 1 : 2;
        ++m_depth;
        readCommands(closer);
        --m_depth;
    }

    /// Takes `length` bytes of the script, which stand for the last of them.
    void keep(ShellWord &word, size_t length, bool isQuoted)
    {
        word.origins.push_back({{m_at, m_at + length}, isQuoted});
        m_at += length;
        word.text += m_script[m_at - 1];
    }

    std::string_view m_script;
    size_t m_at = 0;
    int m_depth = 0;
    ShellScript m_parsed;
};

} // namespace

std::vector<std::string> ShellCommand::arguments() const
{
    std::vector<std::string> texts;
    for (const ShellWord &word : words) {
        if (word.role == ShellWord::Role::Argument)
            texts.push_back(word.text);
    }
    return texts;
}

ShellScript parseShell(std::string_view script)
{
    return ShellParser(script).parse();
}

bool isShell(std::string_view program)
{
    static constexpr auto shells = std::to_array<std::string_view>({"sh", "ash", "bash", "dash", "ksh", "zsh"});
    return std::ranges::count(shells, program.substr(program.rfind('/') + 1)) > 0;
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
