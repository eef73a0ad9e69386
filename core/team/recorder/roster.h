#pragma once

#include "core/base/call.h"
#include "core/base/clock.h"

#include <set>
#include <vector>

namespace sandpiper::team {

/// Someone, or something, that has a token for the team's recorder.
struct Operator
{
    std::string name;
    std::set<std::string> hosts; ///< Empty for all.
    bool readsOnlyMetrics = false;
    std::string tokenDigest;

    [[nodiscard]] bool maySee(const std::string &host) const;

    bool operator==(const Operator &) const = default;
};

/// The operators in operators.json, which has only the digests of their tokens. Making one does no I/O.
class Roster
{
public:
    static constexpr size_t maxOperators = 1000;

    explicit Roster(const std::string &settingsFolder);

    [[nodiscard]] Result<std::vector<Operator>> load() const;
    /// Returns the token's operator. Fails as Denied if it is nobody's.
    [[nodiscard]] Result<Operator> find(std::string_view token) const;

    /// Returns the new operator's token, which cannot be had again.
    [[nodiscard]] Result<std::string> add(Operator added, const Call &call) const;
    [[nodiscard]] Result<void> remove(const std::string &name, const Call &call) const;

private:
    [[nodiscard]] Result<void> edit(const std::function<Result<void>(std::vector<Operator> &)> &change,
                                    const Call &call) const;

    std::string m_file;
};

} // namespace sandpiper::team
