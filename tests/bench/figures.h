#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace sandpiper::test {

using Samples = std::vector<double>;

inline double median(Samples samples)
{
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
}

/// Prints each figure with whether it met its target.
class Figures
{
public:
    [[nodiscard]] bool allMet() const { return m_allMet; }

    void report(const std::string &figures, bool met)
    {
        fmt::print("{:6} {}\n", met ? "ok" : "MISSED", figures);
        m_allMet &= met;
    }

    void reportRatio(const char *what, const char *unit, const Samples &ours, const char *peer, const Samples &theirs,
                     double maximum)
    {
        const double ratio = median(ours) / median(theirs);
        const std::string figures = fmt::format("{}: {:.1f} {}; {}: {:.1f} {}; ratio {:.2f}, target under {}", what,
                                                median(ours), unit, peer, median(theirs), unit, ratio, maximum);
        report(figures, ratio < maximum);
    }

private:
    bool m_allMet = true;
};

} // namespace sandpiper::test
