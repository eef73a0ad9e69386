#include "tests/bench/process_facts.h"

#include "core/base/system/disk.h"
#include "core/base/units.h"

#include <chrono>
#include <ctime>

namespace sandpiper::test {

ProcessFacts ProcessFacts::of(qint64 process)
{
    const std::string folder = "/proc/" + std::to_string(process);
    const std::string status = readFile(folder + "/status", mebibyte).value();
    const auto field = [&status](const std::string &name) {
        return std::stoi(status.substr(status.find(name) + name.size()));
    };
    clockid_t clock = 0;
    timespec spent = {};
    clock_getcpuclockid(static_cast<pid_t>(process), &clock);
    clock_gettime(clock, &spent);
    return {.residentMebibytes = field("VmRSS:") / 1024.0,
            .peakMebibytes = field("VmHWM:") / 1024.0,
            .cpuSeconds = static_cast<double>(spent.tv_sec) + static_cast<double>(spent.tv_nsec) / 1e9,
            .threads = field("Threads:"),
            .descriptors = static_cast<int>(namesIn(folder + "/fd", SIZE_MAX).value().size())};
}

} // namespace sandpiper::test
