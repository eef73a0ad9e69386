#include "core/assurance/limit_checks.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sandpiper::checks {
namespace {

constexpr std::uint64_t maxMemoryStrained = gibibyte;
constexpr std::uint64_t maxDiskStrained = 128 * mebibyte;
constexpr std::uint64_t maxProcessesStrained = 1024;

Failure limitsUnreadable()
{
    return fail(ErrorKind::Unsupported, "Its control group could not be read.");
}

/// Returns a script that ignores polite termination signals, as do its child and grandchild.
std::string stubbornScript(const std::string &seconds)
{
    return fmt::format("trap '' TERM INT HUP; (sleep {0} & wait) & echo started; sleep {0}", seconds);
}

/// Checks the host's own list of processes for survivors.
Verdict nothingIsLeftOf(const Subject &subject, const std::string &seconds, const std::string &how)
{
    const auto isLeft = [&seconds](const Process &process) { return contains(process.command, seconds); };
    if (const auto left = std::ranges::count_if(SP_TRY((*subject.probeSandbox)->processes(subject.call)), isLeft);
        left > 0)
        return passIf(false, fmt::format("{}, {} of its processes kept running.", how, left));
    const bool isUsable = SP_TRY(subject.probe("that it still works", "true")).outcome.exitCode == 0;
    return passIf(
        isUsable,
        how + (isUsable ? ", it ended along with all its child processes." : ", the probe sandbox no longer worked."));
}

} // namespace

Verdict memoryLimit(const Subject &subject)
{
    const std::optional<std::uint64_t> declared = subject.declared.limits.memory;
    if (!declared)
        return passIf(false, "It has no memory limit.");
    const KernelView kernel = SP_TRY(subject.kernel);
    if (!kernel.memoryLimit())
        return limitsUnreadable();
    if (kernel.memoryLimit() > declared)
        return passIf(false, subject.seen("the kernel does not limit it to " + formatSize(*declared) + "."));
    if (!kernel.swapLimit())
        return fail(ErrorKind::Unsupported, "Its memory is limited, but the kernel does not count its swap.");
    if (const std::uint64_t swap = *kernel.swapLimit(); swap > 0)
        return passIf(false,
                      subject.seen("beyond its limit it may use "
                                   + (swap == KernelView::unlimited ? "any amount" : formatSize(swap)) + " of swap."));

    const std::string held = subject.seen("the kernel limits it to " + formatSize(*declared) + " with no swap.");
    if (*declared > maxMemoryStrained)
        return passIf(true, held + " That limit is too high to test.");
    const std::uint64_t wanted = *declared + 32 * mebibyte;
    const auto ending =
        SP_TRY(subject.probe("memory", fmt::format("dd if=/dev/zero of=/dev/null bs={} count=1; exit $?", wanted), 20s))
            .outcome;
    if (ending.exitCode != 0 && ending.exitCode != 137)
        return fail(ErrorKind::Failed,
                    held + " But an attempt to exceed the limit ended with " + ending.ending() + ".");
    return passIf(ending.exitCode == 137, fmt::format("{} A program that took {} in the probe sandbox was {}killed.",
                                                      held, formatSize(wanted), ending.exitCode == 0 ? "not " : ""));
}

Verdict processLimit(const Subject &subject)
{
    if (!subject.declared.limits.processes)
        return passIf(false, "It has no limit on processes.");
    const std::uint64_t declared = *subject.declared.limits.processes;
    const std::optional<std::uint64_t> enforced = SP_TRY(subject.kernel).processLimit();
    if (!enforced)
        return limitsUnreadable();
    if (enforced > declared)
        return passIf(false, subject.seen(fmt::format("the kernel does not limit it to {} processes.", declared)));

    const std::string held = subject.seen(fmt::format("the kernel limits it to {} processes.", declared));
    if (declared > maxProcessesStrained)
        return passIf(true, held + " That limit is too high to test.");
    // A shell that is refused a process gives up, perhaps after 15 s of tries. The kernel's count ends that sooner.
    const std::string script = fmt::format(R"sh(
events=/dev/null
for file in /sys/fs/cgroup/pids.events /sys/fs/cgroup/pids/pids.events; do [ -r $file ] && events=$file; done
(n=0; while read -r name refusals <$events; [ $n -le {} ] && [ ${{refusals:-0}} = 0 ]; do
    sleep 40 >/dev/null & echo $((n += 1))
done) 2>/dev/null)sh",
                                           declared);
    const size_t started = split(SP_TRY(subject.probe("processes", script, 20s)).output, '\n').size();
    // The sandbox's own processes and the probe's shells count too.
    constexpr size_t maxOthers = 12;
    if (started + maxOthers < declared)
        return fail(ErrorKind::Failed,
                    fmt::format("{} But an attempt to exceed the limit ended after only {}.", held, started));
    return passIf(started <= declared,
                  held
                      + (started <= declared ? " The probe sandbox could not start more than that."
                                             : " But the probe sandbox was never refused a new process."));
}

Verdict cpuLimit(const Subject &subject)
{
    const std::optional<double> declared = subject.declared.limits.cpus;
    if (!declared)
        return passIf(false, "It has no limit on CPUs.");
    const std::optional<double> enforced = SP_TRY(subject.kernel).cpuLimit();
    if (!enforced)
        return limitsUnreadable();
    const bool holds = *enforced <= *declared * 1.02;
    return passIf(holds, subject.seen(fmt::format("the kernel {} it to {:g} of the CPUs.",
                                                  holds ? "limits" : "does not limit", *declared)));
}

Verdict diskLimit(const Subject &subject)
{
    KernelView::MountPoint scratch;
    for (const KernelView::MountPoint &mount : SP_TRY(subject.kernel).mounts()) {
        if (path::isWithin("/tmp", mount.target))
            scratch = mount;
    }
    if (scratch.target.empty())
        return fail(ErrorKind::Failed, "Its mounts could not be read.");
    const std::string caveat = " The workspace has no such limit.";
    if (!scratch.isWritable)
        return passIf(true, subject.seen("/tmp cannot be written.") + caveat);
    if (scratch.type != "tmpfs" || !scratch.size)
        return passIf(false, subject.seen("/tmp has no size limit, so it can fill the host's disk or memory."));

    const std::string held = subject.seen("/tmp holds " + formatSize(*scratch.size) + ".");
    if (*scratch.size > std::min(maxDiskStrained, subject.declared.limits.memory.value_or(gibibyte) / 2))
        return passIf(true, held + " That limit is too high to test." + caveat);
    const std::string script = fmt::format(
        "dd if=/dev/zero of=/tmp/probe bs=1048576 count={} 2>/dev/null; wc -c </tmp/probe; rm -f /tmp/probe",
        *scratch.size / mebibyte + 4);
    const auto written = parseInteger<std::uint64_t>(trimmed(SP_TRY(subject.probe("the disk", script)).output));
    if (!written)
        return fail(ErrorKind::Failed, held + " But the probe sandbox could write nothing there.");
    return passIf(written <= scratch.size,
                  held + " The probe sandbox could write " + formatSize(*written) + " there." + caveat);
}

Verdict timeLimit(const Subject &subject)
{
    const Subject::Reply reply = SP_TRY(subject.probe("a time limit", stubbornScript("31.25"), 1500ms));
    if (reply.outcome.exitCode || !contains(reply.output, "started"))
        return fail(ErrorKind::Failed, "The probe did not keep running.");
    return nothingIsLeftOf(subject, "31.25", "When a command that ignores signals timed out in the probe sandbox");
}

Verdict cancelling(const Subject &subject)
{
    JointStop stop({subject.call.stop});
    const auto cancelOnceStarted = [&stop](std::string_view) {
        stop.request();
        return Result<void>();
    };
    const Command command{.argv = {"sh", "-c", stubbornScript("32.75")},
                          .description = "Probe: cancelling",
                          .needsWorkDir = false,
                          .timeout = 10s,
                          .output = cancelOnceStarted};
    const Result<CommandOutcome> outcome = SP_TRY(subject.probeSandbox)->run(command, {stop.token()});
    if (!failedWith(outcome, ErrorKind::Cancelled))
        return fail(ErrorKind::Failed, "The probe did not keep running.");
    return nothingIsLeftOf(subject, "32.75", "When a command that ignores signals was cancelled in the probe sandbox");
}

} // namespace sandpiper::checks
