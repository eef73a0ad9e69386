#include "core/permissions/rule_pattern.h"

#include <algorithm>
#include <optional>
#include <set>

namespace sandpiper {
namespace {

constexpr std::u32string_view anyFolders = U"(?:.*/)?";
constexpr size_t maxWorkToCompare = 20'000;

bool takePrefix(std::u32string_view &text, std::u32string_view prefix)
{
    const bool hasIt = text.starts_with(prefix);
    text.remove_prefix(hasIt ? prefix.size() : 0);
    return hasIt;
}

/// Takes the inside of a class off `glob`, which starts after the "[". Returns nullopt if the class is not closed.
std::optional<std::u32string> takeClass(std::u32string_view &glob)
{
    const size_t first = glob.starts_with('!') || glob.starts_with('^') ? 1 : 0;
    const size_t end = glob.find(']', first + 1);
    if (end == std::u32string_view::npos)
        return std::nullopt;
    const std::u32string inside(glob.substr(first, end - first));
    glob.remove_prefix(end + 1);
    return first > 0 ? U"^" + inside : inside;
}

/// Converts the glob to a regular expression. A class that ends in "\]" goes on into what follows it in this form, and
/// rulesets that are written for pydantic-ai-backend must mean the same here.
std::u32string expressionFor(std::u32string_view glob)
{
    static constexpr std::pair<std::u32string_view, std::u32string_view> wildcards[] = {
        {U"**/", anyFolders}, {U"**", U".*"}, {U"*", U"[^/]*"}, {U"?", U"[^/]"}};
    std::u32string expression;
    while (!glob.empty()) {
        const auto *wildcard =
            std::ranges::find_if(wildcards, [&glob](const auto &one) { return takePrefix(glob, one.first); });
        if (wildcard != std::end(wildcards)) {
            expression += wildcard->second;
            continue;
        }
        const char32_t character = glob.front();
        glob.remove_prefix(1);
        if (const std::optional<std::u32string> inside = character == '[' ? takeClass(glob) : std::nullopt)
            expression += U"[" + *inside + U"]";
        else if (character < 0x80 && !std::isalnum(static_cast<int>(character)))
            expression += {U'\\', character};
        else
            expression += character;
    }
    return expression;
}

Result<CharacterSet> takeAtom(std::u32string_view &expression)
{
    if (takePrefix(expression, U"["))
        return CharacterSet::take(expression);
    if (takePrefix(expression, U"."))
        return CharacterSet::allBut('\n');
    if (expression.size() > 1)
        takePrefix(expression, U"\\");
    const char32_t character = expression.front();
    expression.remove_prefix(1);
    return CharacterSet::only(character);
}

} // namespace

Result<RulePattern> RulePattern::compile(std::string_view glob)
{
    const std::u32string whole = expressionFor(charactersOf(glob));
    RulePattern pattern;
    std::vector<Step> &steps = pattern.m_steps;
    std::u32string literal;
    for (std::u32string_view rest = whole; !rest.empty();) {
        if (takePrefix(rest, anyFolders)) {
            // The first step takes nothing, so that the way round is open only before the others are begun.
            steps.push_back({.repeats = true, .maySkip = 3});
            steps.push_back({CharacterSet::allBut('\n'), true});
            steps.push_back({CharacterSet::only('/')});
            literal.clear();
            continue;
        }
        CharacterSet takes = SP_TRY(takeAtom(rest));
        steps.push_back({std::move(takes), takePrefix(rest, U"*")});

        const CharacterSet &last = steps.back().takes;
        const bool isLiteral = !steps.back().repeats && !last.isNegated && last.categories.empty()
                               && last.ranges.size() == 1 && last.ranges[0].first == last.ranges[0].second;
        literal = isLiteral ? literal + last.ranges[0].first : U"";
        if (literal.size() > pattern.m_literal.size())
            pattern.m_literal = literal;
    }
    steps.push_back({.takes = CharacterSet::only('\n'), .maySkip = 1});
    return pattern;
}

void RulePattern::arrive(Places &places, size_t step) const
{
    if (std::exchange(places[step], true) || step == m_steps.size())
        return;
    if (m_steps[step].repeats)
        arrive(places, step + 1);
    if (m_steps[step].maySkip > 0)
        arrive(places, step + m_steps[step].maySkip);
}

RulePattern::Places RulePattern::start() const
{
    Places places(m_steps.size() + 1);
    arrive(places, 0);
    return places;
}

void RulePattern::advance(const Places &from, char32_t character, Places &to) const
{
    to.assign(from.size(), false);
    for (size_t step = 0; step < m_steps.size(); ++step) {
        if (from[step] && m_steps[step].takes.has(character))
            arrive(to, m_steps[step].repeats ? step : step + 1);
    }
}

bool RulePattern::matches(std::u32string_view text) const
{
    if (text.find(m_literal) == std::u32string_view::npos)
        return false;
    Places places = start();
    Places next;
    for (const char32_t character : text) {
        advance(places, character, next);
        places.swap(next);
        if (std::ranges::count(places, true) == 0)
            return false;
    }
    return places.back();
}

std::optional<std::u32string> RulePattern::example() const
{
    std::u32string text;
    for (size_t step = 0; step < m_steps.size(); step += std::max<size_t>(m_steps[step].maySkip, 1)) {
        const CharacterSet &takes = m_steps[step].takes;
        if (!m_steps[step].repeats && m_steps[step].maySkip == 0)
            text += takes.isNegated || takes.ranges.empty() ? U'x' : takes.ranges[0].first;
    }
    return matches(text) ? std::optional(text) : std::nullopt;
}

bool RulePattern::covers(const RulePattern &other) const
{
    if (const std::optional<std::u32string> text = other.example(); text && !matches(*text))
        return false;

    // Both treat alike all the characters from one of these up to the next.
    std::set<char32_t> samples = {0};
    for (const RulePattern *pattern : {this, &other}) {
        for (const Step &step : pattern->m_steps) {
            if (!step.takes.categories.empty())
                return false;
            for (const auto &[first, last] : step.takes.ranges)
                samples.insert({first, last + 1});
        }
    }

    std::vector<std::pair<Places, Places>> waiting = {{start(), other.start()}};
    std::set<std::pair<Places, Places>> seen = {waiting.front()};
    for (size_t work = 0; !waiting.empty(); work += samples.size()) {
        const auto [ours, theirs] = std::move(waiting.back());
        waiting.pop_back();
        if ((theirs.back() && !ours.back()) || work > maxWorkToCompare)
            return false;
        for (const char32_t character : samples) {
            std::pair<Places, Places> next;
            advance(ours, character, next.first);
            other.advance(theirs, character, next.second);
            if (std::ranges::count(next.second, true) > 0 && seen.insert(next).second)
                waiting.push_back(std::move(next));
        }
    }
    return true;
}

} // namespace sandpiper
