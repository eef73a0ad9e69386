#include "core/recorder/process_sampler.h"

#include "core/base/text.h"

#include <ranges>

namespace sandpiper {

Result<void> ProcessSampler::look(SessionHandle &session, const Call &call)
{
    const SessionInfo &info = session.info();
    const ProgramLog log(session.host().journal());
    // An earlier recorder may have seen some of them.
    if (!m_running) {
        std::map<std::int64_t, ProgramReport> known;
        for (const ProgramReport &program : SP_TRY(log.running(info.key(), ActivitySource::Sampled)))
            known[program.serial] = program;
        m_running = std::move(known);
    }

    const std::vector<Process> processes =
        info.isAbleTo(Ability::Processes) ? SP_TRY(session.processes(call)) : std::vector<Process>();
    const Timestamp at = now();
    if (!m_group || at - m_lastNews > 1min) {
        m_group = activityOf(info, ActivityKind::Action, Actor::Agent, "Programs seen running");
        m_group->source = ActivitySource::Sampled;
        m_group->key = "sampled:" + randomHex(16);
    }

    std::map<std::int64_t, ProgramReport> running;
    std::vector<ProgramReport> reports;
    for (const Process &process : processes | std::views::take(maxProcesses)) {
        const std::int64_t serial =
            parseInteger<std::int64_t>(fingerprint(process.id + " " + process.command).substr(0, 15), 16).value_or(0);
        if (!m_running->contains(serial))
            reports.push_back({m_group->key, serial, 0, at, session.host().withoutCredentials(process.command)});
        running[serial] = m_running->contains(serial) ? m_running->at(serial) : reports.back();
    }
    const bool hasNew = !reports.empty();
    for (auto [serial, program] : *m_running) {
        if (running.contains(serial))
            continue;
        program.phase = Phase::Over;
        reports.push_back(std::move(program));
    }

    if (!reports.empty())
        SP_TRY(log.record(info.host, {&*m_group, hasNew ? 1U : 0U}, reports));
    m_lastNews = hasNew ? at : m_lastNews;
    m_running = std::move(running);
    return {};
}

} // namespace sandpiper
