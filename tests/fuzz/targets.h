#pragma once

#include "core/model/bytes.h"

#include <cstdlib>
#include <map>
#include <source_location>
#include <vector>

/// The parsers that read outside bytes, each wrapped for a fuzzer. libFuzzer drives them in tests/fuzz/run, and seeded
/// mutations in every run of the tests.
namespace sandpiper::fuzz {

struct Target
{
    /// Aborts if the parser breaks a promise. Returns whether the input got past its first checks.
    std::function<bool(const std::string &input)> read;
    std::vector<std::string> seeds;
};

using Targets = std::map<std::string, Target>;

[[nodiscard]] Targets allTargets();

// Its parts.
[[nodiscard]] Targets answerTargets();
[[nodiscard]] Targets requestTargets();
[[nodiscard]] Targets streamTargets();
[[nodiscard]] Targets teamTargets();
[[nodiscard]] Targets textTargets();
[[nodiscard]] Targets transcriptTargets();

void require(bool promise, std::source_location place = std::source_location::current());

/// JSON written with single quotes.
[[nodiscard]] std::string jsonSeed(std::string text);

/// A file that holds these bytes until the next call.
[[nodiscard]] std::string fileWith(const std::string &bytes);

} // namespace sandpiper::fuzz
