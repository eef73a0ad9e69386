#include "core/review/quarantine.h"

#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/host_handle.h"
#include "core/review/session_export.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

constexpr size_t maxEvidenceLogBytes = 64 * mebibyte;

class Quarantine
{
public:
    Quarantine(std::shared_ptr<SessionHandle> session, std::string folder, const Call &call)
        : m_session(std::move(session))
        , m_folder(std::move(folder))
        , m_call(call.quietly())
    {}

    Result<std::string> saveProcesses()
    {
        const std::vector<Process> processes = SP_TRY(m_session->processTree(m_call)).processes;
        std::string text = "PID\tPARENT\tUSER\tCPU SECONDS\tMEMORY BYTES\tCOMMAND\n";
        for (const Process &process : processes)
            text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", printable(process.id), printable(process.parent),
                                printable(process.user), process.cpuTime ? std::to_string(*process.cpuTime / 1s) : "",
                                process.memoryBytes ? std::to_string(*process.memoryBytes) : "",
                                printable(process.command));
        SP_TRY(saveMasked("processes.tsv", text));
        return fmt::format("Saved {} in processes.tsv.", processes.size());
    }

    Result<std::string> saveWorkspace()
    {
        // An engine also gives links, modes and large files, which a service's stored workspace does not.
        const std::shared_ptr<SessionHandle> container = m_session->container();
        const std::vector<Omission> losses = lossesAmong(
            SP_TRY(exportSession(container ? container : m_session, journal(), {ExportKind::Workspace},
                                 intoFile(path::join(m_folder, "workspace.tar.gz"), Overwrite::No), m_call)));
        if (!losses.empty())
            return fail(ErrorKind::Failed,
                        fmt::format("workspace.tar.gz lacks {}, such as {}: {}", counted(losses.size(), "file"),
                                    printable(losses.front().file), losses.front().reason));
        m_hasWorkspace = true;
        return "Saved in workspace.tar.gz.";
    }

    Result<std::string> saveLogs()
    {
        if (!m_session->info().abilities.has(Ability::Logs))
            return "It has none.";
        TruncatingSink logs{.limit = maxEvidenceLogBytes};
        SP_TRY(m_session->readLogs({.lastLines = 100'000, .output = logs.sink(), .errorOutput = logs.sink()}, m_call));
        SP_TRY(saveMasked("logs.txt", logs.bytes));
        return logs.isTruncated ? "Saved " + formatSize(maxEvidenceLogBytes) + " of them in logs.txt."
                                : "Saved in logs.txt.";
    }

    Result<std::string> saveTimeline()
    {
        if (const auto host = m_session->host().peer(m_session->info().host))
            (*host)->catchUpUnlessWatched(m_call);
        SP_TRY(exportSession(m_session, journal(), {ExportKind::ActivityJsonLines},
                             intoFile(path::join(m_folder, "activity.jsonl"), Overwrite::No), m_call));
        return "Saved in activity.jsonl.";
    }

    Result<std::string> cutNetwork() { return m_session->setNetworkCut(true, m_call); }

    Result<std::string> pause()
    {
        if (m_session->info().state == SessionState::Paused)
            return "It was paused already.";
        if (!m_hasWorkspace && !m_session->info().serviceSessionId.empty())
            return fail(ErrorKind::Conflict, "It was not paused, because its workspace was not saved, and its service "
                                             "may delete a paused container.");
        SP_TRY(m_session->change(Ability::Pause, m_call));
        return "Its programs are frozen.";
    }

private:
    [[nodiscard]] Journal &journal() const { return m_session->host().journal(); }

    Result<void> saveMasked(const std::string &name, const std::string &text)
    {
        return saveText(path::join(m_folder, name), Overwrite::No,
                        m_session->host().withoutCredentials(maskSecretsByLine(text)));
    }

    std::shared_ptr<SessionHandle> m_session;
    std::string m_folder;
    Call m_call;
    bool m_hasWorkspace = false;
};

} // namespace

std::string evidenceFolderFor(const SessionHandle &session)
{
    const SessionInfo &info = session.info();
    const std::string time = replacedAll(replacedAll(formatLocal(now()), " ", "-"), ":", "");
    return fmt::format("{}/evidence/{}-{}-{}", session.host().folders().data, time, info.host,
                       checkName(info.name) ? info.name : fingerprint(info.id));
}

Result<void> checkQuarantine(const SessionHandle &session)
{
    SP_TRY(session.host().checkWritable());
    const SessionInfo &info = session.info();
    if (!info.isolated)
        return fail(ErrorKind::Unsupported, printable(info.name) + " is not a sandbox, so it cannot be quarantined.");
    if (info.state != SessionState::Running && info.state != SessionState::Paused)
        return fail(ErrorKind::Conflict,
                    printable(info.name) + " is " + info.stateInWords() + ", so there is nothing to contain.", {},
                    "Export it to keep its files.");
    return {};
}

std::vector<QuarantineStep> planQuarantine(const SessionHandle &session)
{
    const SessionInfo &info = session.info();
    const auto saying = [](const auto &possible, const std::string &words) {
        return possible.map([&words](auto &&...) { return words; });
    };
    return {{"Processes", saying(session.allows(Ability::Processes), "The list is saved.")},
            {"Workspace", saying(session.fileSource(), "All of " + printable(info.workDir) + " is saved.")},
            {"Logs", info.abilities.has(Ability::Logs) ? "They are saved." : "It has none."},
            {"Timeline", "All that is on record is saved."},
            {"Network", saying(session.allows(Ability::CutNetwork),
                               info.serviceSessionId.empty()
                                   ? "It is cut, until you restore it."
                                   : "It is cut, until you restore it or the service replaces the container.")},
            {"Pause", info.state == SessionState::Paused
                          ? "It is paused already."
                          : saying(session.allows(Ability::Pause), consequenceOf(Ability::Pause, info))}};
}

Result<std::vector<QuarantineStep>> quarantine(const std::shared_ptr<SessionHandle> &session, const std::string &folder,
                                               const Call &call)
{
    SP_TRY(checkQuarantine(*session));
    SP_TRY(makePrivateFolder(folder));
    if (!SP_TRY(namesIn(folder, 1)).empty())
        return fail(ErrorKind::Exists, printable(folder) + " is not empty.", {},
                    "Choose a new folder for the evidence.");

    constexpr std::array actions = {&Quarantine::saveProcesses, &Quarantine::saveWorkspace, &Quarantine::saveLogs,
                                    &Quarantine::saveTimeline,  &Quarantine::cutNetwork,    &Quarantine::pause};
    std::vector<QuarantineStep> steps = planQuarantine(*session);
    Quarantine doing(session, folder, call);
    ignoreFailure(session->recorded("Quarantine, with the evidence in " + folder, [&]() -> Result<void> {
        for (size_t place = 0; place < steps.size(); ++place) {
            steps[place].outcome = call.check().and_then([&] { return (doing.*actions.at(place))(); });
            call.report(place + 1);
        }
        const auto undone = std::ranges::find_if(steps, [](const QuarantineStep &step) { return !step.outcome; });
        return undone == steps.end() ? Result<void>() : Failure(undone->outcome.error());
    }));
    return steps;
}

} // namespace sandpiper
