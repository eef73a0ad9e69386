#include "core/backends/kubernetes/label_selector.h"

#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>

namespace sandpiper::kubernetes {

Result<LabelSelector> LabelSelector::parse(std::string_view text)
{
    static const RE2 term(
        R"re(\s*(!?)\s*([\w./-]+)(?:\s*(==?|!=)\s*([\w.-]*)|\s+(in|notin)\s*\((\s*[\w.-][\w.,\s-]*)\))?\s*(?:,|$))re");
    LabelSelector selector;
    const std::string_view whole = trimmed(text);
    for (re2::StringPiece rest(whole.data(), whole.size()); !rest.empty();) {
        std::string absent;
        std::string key;
        std::string sign;
        std::string value;
        std::string word;
        std::string values;
        if (!RE2::Consume(&rest, term, &absent, &key, &sign, &value, &word, &values)
            || (!absent.empty() && !(sign + word).empty()))
            return fail(ErrorKind::Invalid, "“" + printable(text) + "” is not a valid label selector.", {},
                        "Write it like app=agent,team in (a,b).");
        Term &added = selector.m_terms.emplace_back(Term{key, {}, !absent.empty() || sign == "!=" || word == "notin"});
        if (!sign.empty())
            added.values.insert(value);
        for (const std::string &one : split(values, ','))
            added.values.emplace(trimmed(one));
    }
    return selector;
}

bool LabelSelector::matches(const std::map<std::string, std::string> &labels) const
{
    return !m_terms.empty() && std::ranges::all_of(m_terms, [&labels](const Term &term) {
        const auto found = labels.find(term.key);
        const bool has = found != labels.end() && (term.values.empty() || term.values.contains(found->second));
        return has != term.isNegated;
    });
}

} // namespace sandpiper::kubernetes
