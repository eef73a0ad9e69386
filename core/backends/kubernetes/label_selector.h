#pragma once

#include "core/base/result.h"

#include <map>
#include <set>
#include <vector>

namespace sandpiper::kubernetes {

/// A label selector in the syntax of kubectl's -l: "app=agent,tier!=web,team in (a,b),owner,!done".
class LabelSelector
{
public:
    [[nodiscard]] static Result<LabelSelector> parse(std::string_view text);

    /// Returns whether the labels match. An empty selector matches nothing.
    [[nodiscard]] bool matches(const std::map<std::string, std::string> &labels) const;

private:
    struct Term
    {
        std::string key;
        std::set<std::string> values; ///< If empty, any value matches.
        bool isNegated = false;
    };

    std::vector<Term> m_terms;
};

} // namespace sandpiper::kubernetes
