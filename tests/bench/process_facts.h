#pragma once

#include <QtGlobal>

namespace sandpiper::test {

/// What a running process has and has used, at one moment.
struct ProcessFacts
{
    double residentMebibytes = 0;
    double peakMebibytes = 0;
    double cpuSeconds = 0;
    int threads = 0;
    int descriptors = 0;

    [[nodiscard]] static ProcessFacts of(qint64 process);
};

} // namespace sandpiper::test
