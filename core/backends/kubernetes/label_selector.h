#pragma once

#include "core/base/result.h"

#include <map>
#include <set>
#include <vector>

namespace sandpiper::kubernetes {

/// As kubectl's -l takes it: "app=agent,tier!=web,team in (a,b),owner,!done".
class LabelSelector
{
public:
    [[nodiscard]] static Result<LabelSelector> parse(std::string_view text);

    /// An empty one matches nothing.
    [[nodiscard]] bool matches(const std::map<std::string, std::string> &labels) const;

private:
    struct Term
    {
        std::string key;
        std::set<std::string> values; ///< If empty, any.
        bool isNegated = false;
    };

    std::vector<Term> m_terms;
};

} // namespace sandpiper::kubernetes
