#include "core/monitor/session_filter.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hosts/host_config.h"
#include "core/store/preferences.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace sandpiper {
namespace {

using Term = SessionFilter::Term;

constexpr const char *knownFilters =
    "Use state:, agent:, host:, tenant:, tool:, name:, runtime:, saved:, or idle, cpu, memory or disk with > or <. To "
    "search for such text, put it in double quotes.";

struct FilterWord
{
    std::string text;
    bool isLiteral = false; ///< It began with a quote, so it is searched for as it is.
};

/// Splits at blanks outside double quotes. A blank after an operator, as in "state: running", does not split.
std::vector<FilterWord> filterWords(std::string_view text)
{
    std::vector<FilterWord> words(1);
    bool quoted = false;
    for (const char c : lowercase(text)) {
        const std::string &word = words.back().text;
        const bool awaitsValue = word.ends_with(">=") || word.ends_with("<=")
                                 || (!word.empty() && contains(":<>,", word.substr(word.size() - 1)));
        if (c == '"') {
            words.back().isLiteral |= word.empty() || word == "-";
            quoted = !quoted;
        } else if ((c == '<' || c == '>') && !quoted && word.empty() && words.size() > 1) {
            words.pop_back();
            words.back().text += c;
        } else if (quoted || (c != ' ' && c != '\t')) {
            words.back().text += c;
        } else if (!word.empty() && (!awaitsValue || words.back().isLiteral)) {
            words.emplace_back();
        }
    }
    std::erase_if(words, [](const FilterWord &word) { return word.text.empty(); });
    return words;
}

/// A session whose figure is unknown never matches.
Result<Term> comparisonTerm(const std::string &key, std::string_view comparison)
{
    const bool isAbove = comparison.front() == '>';
    const bool takesEqual = comparison.substr(1).starts_with('=');
    const std::string_view written = comparison.substr(takesEqual ? 2 : 1);
    std::function<std::optional<double>(const SessionRow &, Timestamp)> figure;
    double limit = 0;
    if (key == "idle") {
        limit = static_cast<double>(SP_TRY(parseDuration(written)).count());
        figure = [](const SessionRow &row, Timestamp at) {
            const std::optional<Milliseconds> idle = row.idleTime(at);
            return idle ? std::optional<double>(idle->count()) : std::nullopt;
        };
    } else if (key == "cpu") {
        limit = SP_TRY(parsePercent(written));
        figure = [](const SessionRow &row, Timestamp) { return row.usage ? row.usage->cpuPercent : std::nullopt; };
    } else if (key == "memory" && written.ends_with('%')) {
        limit = SP_TRY(parsePercent(written)) / 100;
        figure = [](const SessionRow &row, Timestamp) { return row.memoryShare(); };
    } else if (key == "memory") {
        limit = static_cast<double>(SP_TRY(parseSize(written)));
        figure = [](const SessionRow &row, Timestamp) -> std::optional<double> {
            return row.usage ? row.usage->memoryBytes : std::nullopt;
        };
    } else if (key == "disk") {
        limit = static_cast<double>(SP_TRY(parseSize(written)));
        figure = [](const SessionRow &row, Timestamp) -> std::optional<double> { return row.figures.diskBytes; };
    } else {
        return fail(ErrorKind::Invalid, "“" + printable(key) + comparison.front() + "” is not a filter.", {},
                    knownFilters);
    }
    return [figure, limit, isAbove, takesEqual](const SessionRow &row, Timestamp at) {
        const std::optional<double> value = figure(row, at);
        return value && (*value == limit ? takesEqual : (*value > limit) == isAbove);
    };
}

Result<Term> stateTerm(const std::vector<std::string> &wanted)
{
    std::vector<std::string> known = {"asleep", "attention", "dangerous", "exited", "to-review"};
    for (int state = 0; state <= static_cast<int>(SessionState::Unknown); ++state)
        known.emplace_back(nameOf(static_cast<SessionState>(state)));
    for (int state = 0; state <= static_cast<int>(AgentState::Failed); ++state)
        known.emplace_back(nameOf(static_cast<AgentState>(state)));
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
        const std::optional<AgentState> agentState = row.agentState();
        return std::ranges::any_of(meant, [&](const std::string &name) {
            return name == nameOf(state) || (agentState && name == nameOf(*agentState))
                   || (name == "exited" && state == SessionState::Stopped) || (name == "asleep" && row.isAsleep())
                   || (name == "to-review" && row.awaitsReview()) || (name == "attention" && !row.concern().empty())
                   || (name == "dangerous" && row.info.danger());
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
               || (row.work && (hasWord(row.work->agentTitle) || hasWord(path::name(row.work->project))))
               || std::ranges::any_of(row.parts, hasWord, &SessionAddress::nameOrId)
               || (word.size() >= 6 && info.id.starts_with(word));
    };
}

/// Matches part of the agent's name, or the whole of its state.
Term agentTerm(const std::vector<std::string> &wanted)
{
    return [wanted](const SessionRow &row, Timestamp) {
        const std::optional<AgentState> state = row.agentState();
        return std::ranges::any_of(wanted, [&](const std::string &part) {
            return (state && part == nameOf(*state))
                   || (row.work
                       && (contains(lowercase(row.work->agent), part)
                           || contains(lowercase(row.work->agentTitle), part)));
        });
    };
}

/// Recognises words such as python:3.12, ghcr.io/a/b:latest or https://host. A figure with a colon, such as cpu:10, is
/// a mistake.
bool isImageOrAddress(const std::string &word, size_t colon)
{
    static const std::set<std::string> figures = {"cpu", "memory", "mem", "disk", "idle", "pids", "exit", "age", "id"};
    const bool hasVersion = word.find_first_of("0123456789", colon) == colon + 1;
    return word.find_first_of("./") < colon || word.compare(colon, 3, "://") == 0
           || (hasVersion && !figures.contains(word.substr(0, colon)));
}

Result<SessionFilter> savedFilter(const std::string &name, const std::map<std::string, std::string> &saved)
{
    if (!saved.contains(name))
        return fail(ErrorKind::NotFound, "There is no saved filter named “" + printable(name) + "”.");
    Result<SessionFilter> filter = SessionFilter::parse(saved.at(name));
    // It would match everything, and everything might then be removed.
    if (filter && filter->isEmpty())
        return fail(ErrorKind::Invalid, "The saved filter “" + printable(name) + "” is empty.");
    return filter;
}

Result<Term> parseTerm(const std::string &word)
{
    static const std::map<std::string, std::string SessionInfo::*> fields = {
        {"host", &SessionInfo::host},     {"name", &SessionInfo::name}, {"runtime", &SessionInfo::runtime},
        {"tenant", &SessionInfo::tenant}, {"tool", &SessionInfo::tool},
    };
    const size_t colon = word.find_first_of(":<>=");
    if (colon == std::string::npos)
        return wordTerm(word);
    if (word[colon] == '<' || word[colon] == '>')
        return comparisonTerm(word.substr(0, colon), std::string_view(word).substr(colon));
    if (word[colon] == '=')
        return fail(ErrorKind::Invalid, "“" + printable(word.substr(0, colon + 1)) + "” is not a filter.", {},
                    knownFilters);
    const bool isKnown =
        word.starts_with("state:") || word.starts_with("agent:") || fields.contains(word.substr(0, colon));
    if (!isKnown && isImageOrAddress(word, colon))
        return wordTerm(word);

    const std::string key = word.substr(0, colon);
    std::vector<std::string> wanted = split(word.substr(colon + 1), ',');
    if (key == "host")
        std::ranges::replace(wanted, lowercase(localHostTitle), std::string(localHostName));
    const auto field = fields.find(key);
    if (!isKnown)
        return fail(ErrorKind::Invalid, "“" + printable(key) + ":” is not a filter.", {}, knownFilters);
    // An empty value may come from a variable that is not set. Matching everything instead could get everything
    // removed.
    if (wanted.empty())
        return fail(ErrorKind::Invalid, "“" + key + ":” needs a value after it.");
    if (key == "state")
        return stateTerm(wanted);
    if (key == "agent")
        return agentTerm(wanted);

    // "host:prod" must not match prod-eu: whatever it shows may be removed in bulk.
    const bool exact = key == "host" || key == "tenant";
    return [wanted, exact, member = field->second](const SessionRow &row, Timestamp) {
        const std::string value = lowercase(row.info.*member);
        return std::ranges::any_of(wanted,
                                   [&](const auto &part) { return exact ? value == part : contains(value, part); });
    };
}

} // namespace

Result<SessionFilter> SessionFilter::parse(std::string_view text, const std::map<std::string, std::string> &saved)
{
    SessionFilter filter;
    for (const auto &[written, isLiteral] : filterWords(text)) {
        const bool negated = written.size() > 1 && written.front() == '-';
        const std::string word = written.substr(negated ? 1 : 0);
        Term term;
        if (constexpr std::string_view prefix = "saved:"; !isLiteral && word.starts_with(prefix)) {
            const SessionFilter inner = SP_TRY(savedFilter(word.substr(prefix.size()), saved));
            filter.m_dependsOnTime |= inner.m_dependsOnTime;
            filter.m_needsUsage |= inner.m_needsUsage;
            filter.m_needsDisk |= inner.m_needsDisk;
            term = std::bind_front(&SessionFilter::accepts, inner);
        } else {
            term = isLiteral ? wordTerm(word) : SP_TRY(parseTerm(word));
        }
        filter.m_terms.emplace_back(
            [term, negated](const SessionRow &row, Timestamp at) { return term(row, at) != negated; });
        const std::string key =
            isLiteral || word.find_first_of("<>") == std::string::npos ? "" : word.substr(0, word.find_first_of("<>"));
        filter.m_dependsOnTime |= key == "idle";
        filter.m_needsUsage |= key == "cpu" || key == "memory";
        filter.m_needsDisk |= key == "disk";
    }
    return filter;
}

Result<void> SessionFilter::save(const std::string &settingsFolder, const std::string &name, const std::string &text,
                                 const Call &call)
{
    const std::string key = lowercase(trimmed(name));
    const auto change = [&](Preferences &preferences) -> Result<void> {
        if (trimmed(text).empty())
            return preferences.savedFilters.erase(key) > 0 ? Result<void>()
                                                           : savedFilter(key, {}).map([](const auto &) {});
        SP_TRY(checkName(key));
        if (failedWith(parse(text), ErrorKind::NotFound))
            return fail(ErrorKind::Invalid, "A saved filter cannot name another.");
        SP_TRY(parse(text));
        preferences.savedFilters[key] = trimmed(text);
        return {};
    };
    return editPreferences(settingsFolder, change, call);
}

bool SessionFilter::accepts(const SessionRow &row, Timestamp at) const
{
    return std::ranges::all_of(m_terms, [&](const Term &term) { return term(row, at); });
}

} // namespace sandpiper
