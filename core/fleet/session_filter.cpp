#include "core/fleet/session_filter.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/host_config.h"

#include <algorithm>
#include <map>

namespace sandpiper {
namespace {

using Term = SessionFilter::Term;

/// Splits at blanks outside double quotes. A blank after an operator, as in "state: running", does not split.
std::vector<std::string> filterWords(std::string_view text)
{
    std::vector<std::string> words(1);
    bool quoted = false;
    for (const char c : lowercase(text)) {
        const std::string &word = words.back();
        const bool awaitsValue = word.ends_with(">=") || word.ends_with("<=")
                                 || (!word.empty() && contains(":<>,", word.substr(word.size() - 1)));
        if (c == '"') {
            quoted = !quoted;
        } else if ((c == '<' || c == '>') && word.empty() && words.size() > 1) {
            words.pop_back();
            words.back() += c;
        } else if (quoted || (c != ' ' && c != '\t')) {
            words.back() += c;
        } else if (!word.empty() && !awaitsValue) {
            words.emplace_back();
        }
    }
    std::erase(words, "");
    return words;
}

Result<Term> idleTerm(std::string_view comparison)
{
    const bool longer = comparison.front() == '>';
    const Milliseconds limit = SP_TRY(parseDuration(comparison.substr(comparison.substr(1, 1) == "=" ? 2 : 1)));
    return [longer, limit](const SessionRow &row, Timestamp at) {
        const std::optional<Milliseconds> idle = row.idleTime(at);
        return idle && (longer ? *idle >= limit : *idle <= limit);
    };
}

Result<Term> stateTerm(const std::vector<std::string> &wanted)
{
    std::vector<std::string> known = {"attention", "dangerous", "exited"};
    for (int state = 0; state <= static_cast<int>(SessionState::Unknown); ++state)
        known.emplace_back(nameOf(static_cast<SessionState>(state)));
    std::vector<std::string> meant;
    for (const std::string &start : wanted) {
        const size_t before = meant.size();
        std::ranges::copy_if(known, std::back_inserter(meant),
                             [&](const auto &name) { return name.starts_with(start); });
        if (meant.size() == before)
            return fail(ErrorKind::Invalid, "“" + printable(start) + "” is not a state.", {},
                        "Use one of " + joined(known, ", ") + ".");
    }
    return [meant](const SessionRow &row, Timestamp) {
        const SessionState state = row.staleSince ? SessionState::Unknown : row.info.state;
        return std::ranges::any_of(meant, [&](const std::string &name) {
            return name == nameOf(state) || (name == "exited" && state == SessionState::Stopped)
                   || (name == "attention" && !row.concern().empty()) || (name == "dangerous" && row.info.danger());
        });
    };
}

Term wordTerm(const std::string &word)
{
    return [word](const SessionRow &row, Timestamp) {
        const SessionInfo &info = row.info;
        const auto hasWord = [&word](const std::string &text) { return contains(lowercase(text), word); };
        return hasWord(info.name) || hasWord(info.host) || hasWord(info.tool) || hasWord(info.runtime)
               || hasWord(info.tenant) || (row.lastCommand && hasWord(row.lastCommand->summary))
               || (word.size() >= 6 && info.id.starts_with(word));
    };
}

Result<Term> parseTerm(const std::string &word)
{
    static const std::map<std::string, std::string SessionInfo::*> fields = {
        {"host", &SessionInfo::host},     {"name", &SessionInfo::name}, {"runtime", &SessionInfo::runtime},
        {"tenant", &SessionInfo::tenant}, {"tool", &SessionInfo::tool},
    };
    if (word.starts_with("idle>") || word.starts_with("idle<"))
        return idleTerm(word.substr(4));
    const size_t colon = word.find(':');
    // An image's name, such as python:3.12, is a word too.
    const bool keyIsLetters = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == colon;
    const bool isKnown = word.starts_with("state:") || fields.contains(word.substr(0, colon));
    if (colon == std::string::npos
        || (!isKnown && (!keyIsLetters || word.find_first_of("0123456789", colon) == colon + 1)))
        return wordTerm(word);

    const std::string key = word.substr(0, colon);
    std::vector<std::string> wanted = split(word.substr(colon + 1), ',');
    if (key == "host")
        std::ranges::replace(wanted, lowercase(localHostTitle), std::string(localHostName));
    const auto field = fields.find(key);
    if (!isKnown)
        return fail(ErrorKind::Invalid, "“" + printable(key) + ":” is not a filter.", {},
                    "Use state:, host:, tenant:, tool:, name:, runtime:, idle> or idle<.");
    // Still being typed.
    if (wanted.empty())
        return Term();
    if (key == "state")
        return stateTerm(wanted);

    // "host:prod" must not take in prod-eu: whatever it shows may be removed in bulk.
    const bool exact = key == "host" || key == "tenant";
    return [wanted, exact, member = field->second](const SessionRow &row, Timestamp) {
        const std::string value = lowercase(row.info.*member);
        return std::ranges::any_of(wanted,
                                   [&](const auto &part) { return exact ? value == part : contains(value, part); });
    };
}

} // namespace

Result<SessionFilter> SessionFilter::parse(std::string_view text)
{
    SessionFilter filter;
    for (const std::string &word : filterWords(text)) {
        const bool negated = word.size() > 1 && word.front() == '-';
        const Term term = SP_TRY(parseTerm(word.substr(negated ? 1 : 0)));
        if (term)
            filter.m_terms.emplace_back(
                [term, negated](const SessionRow &row, Timestamp at) { return term(row, at) != negated; });
        filter.m_dependsOnTime |= contains(word, "idle");
    }
    return filter;
}

bool SessionFilter::accepts(const SessionRow &row, Timestamp at) const
{
    return std::ranges::all_of(m_terms, [&](const Term &term) { return term(row, at); });
}

} // namespace sandpiper
