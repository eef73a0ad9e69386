#include "core/keeper/work_store.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/transport/sockets.h"

#include <fmt/format.h>

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper::keeper {
namespace {

constexpr int workVersion = 1;
constexpr std::string_view terminalPrefix = "terminal-";

std::string workRootIn(const std::string &dataFolder)
{
    return dataFolder + "/work";
}

std::string terminalFile(int number, std::string_view ending)
{
    return fmt::format("{}{}.{}", terminalPrefix, number, ending);
}

} // namespace

WorkStore::WorkStore(const std::string &dataFolder, const std::string &sessionId)
    : m_folder(path::join(workRootIn(dataFolder), path::isPlainName(sessionId) ? sessionId : fingerprint(sessionId)))
{}

std::map<std::string, Work> WorkStore::loadAll(const std::string &dataFolder)
{
    std::map<std::string, Work> all;
    for (const std::string &id : namesIn(workRootIn(dataFolder), SIZE_MAX).value_or(std::vector<std::string>())) {
        if (Result<Work> work = WorkStore(dataFolder, id).load(); work && *work != Work())
            all[id] = std::move(*work);
    }
    return all;
}

std::int64_t WorkStore::revision(const std::string &dataFolder)
{
    struct stat facts = {};
    stat(workRootIn(dataFolder).c_str(), &facts);
    return facts.st_mtim.tv_sec * 1'000'000'000 + facts.st_mtim.tv_nsec;
}

void WorkStore::announceChange() const
{
    // The kernel's own stamp is too coarse to tell two quick changes apart.
    timespec time{};
    clock_gettime(CLOCK_REALTIME, &time);
    utimensat(AT_FDCWD, path::parent(m_folder).c_str(), std::array{time, time}.data(), 0);
}

std::string WorkStore::file(std::string_view name) const
{
    return path::join(m_folder, name);
}

Result<Work> WorkStore::load() const
{
    const Json document = SP_TRY(readDocumentIfAny(file("work.json"), workVersion));
    const JsonView stored = document;
    Work work{stored["agent"].text(), stored["agent_title"].text(), stored["project"].text(), stored["branch"].text()};
    work.terminals = SP_TRY(loadTerminals());
    return work;
}

Result<std::vector<KeptTerminal>> WorkStore::loadTerminals() const
{
    std::vector<KeptTerminal> terminals;
    for (const std::string &name : namesIn(m_folder, SIZE_MAX).value_or(std::vector<std::string>())) {
        if (!name.starts_with(terminalPrefix) || !name.ends_with(".json"))
            continue;
        const Json document = SP_TRY(readDocumentIfAny(file(name), workVersion));
        const JsonView stored = document;
        KeptTerminal terminal{static_cast<int>(stored["number"].integer().value_or(0)),
                              stored["title"].text(),
                              stored["agent"].isTrue(),
                              stored["running"].isTrue(),
                              stored["exit_code"].integer(),
                              {agentStateNamed(stored["state"].text()), stored["note"].text(),
                               parseTimestamp(stored["since"].text()).value_or(Timestamp())}};
        // A keeper that was killed, or went down with the computer, could not say so.
        if (terminal.isRunning && !connect(terminal.number)) {
            terminal.isRunning = false;
            terminal.status = {.since = terminal.status.since};
        }
        if (terminal.isRunning || terminal.runsAgent)
            terminals.push_back(std::move(terminal));
    }
    std::ranges::sort(terminals, {}, &KeptTerminal::number);
    return terminals;
}

Result<void> WorkStore::save(const Work &work) const
{
    SP_TRY(makePrivateFolder(m_folder));
    return replace("work.json", toJsonText({{"version", workVersion},
                                            {"agent", work.agent},
                                            {"agent_title", work.agentTitle},
                                            {"project", work.project},
                                            {"branch", work.branch}}));
}

Result<void> WorkStore::remove() const
{
    return removeTree(m_folder);
}

Result<Descriptor> WorkStore::addTerminal(KeptTerminal &terminal, const Call &call) const
{
    SP_TRY(makePrivateFolder(m_folder));
    const Descriptor lock = SP_TRY(lockFolder(m_folder, call));
    const std::vector<KeptTerminal> others = SP_TRY(loadTerminals());
    if (std::ssize(others) >= maxTerminals)
        return fail(ErrorKind::TooLarge, "The sandbox already has " + counted(maxTerminals, "terminal") + ".", {},
                    "End one first.");
    terminal.number = others.empty() ? 1 : others.back().number + 1;
    Descriptor listener =
        SP_TRY(listenInFolder(m_folder, terminalFile(terminal.number, "socket"), SocketKind::Messages));
    SP_TRY(saveTerminal(terminal));
    return listener;
}

Result<void> WorkStore::saveTerminal(const KeptTerminal &terminal) const
{
    const AgentStatus &status = terminal.status;
    return replace(terminalFile(terminal.number, "json"),
                   toJsonText({{"version", workVersion},
                               {"number", terminal.number},
                               {"title", terminal.title},
                               {"agent", terminal.runsAgent},
                               {"running", terminal.isRunning},
                               {"exit_code", orNull(terminal.exitCode)},
                               {"state", status.state ? Json(nameOf(*status.state)) : Json()},
                               {"note", status.note},
                               {"since", formatUtc(status.since)}}));
}

Result<void> WorkStore::saveLastScreen(int number, const LastScreen &screen) const
{
    return replace(terminalFile(number, "screen"), toJsonText({{"version", workVersion},
                                                               {"columns", screen.size.columns},
                                                               {"rows", screen.size.rows},
                                                               {"transcript", screen.transcript}}));
}

Result<LastScreen> WorkStore::loadLastScreen(int number) const
{
    const std::string name = file(terminalFile(number, "screen"));
    const Json document = SP_TRY(readJsonFile(name, gibibyte));
    SP_TRY(checkVersion(document, name, workVersion));
    const JsonView stored = document;
    return LastScreen{{static_cast<int>(stored["columns"].integer().value_or(0)),
                       static_cast<int>(stored["rows"].integer().value_or(0))},
                      stored["transcript"].text()};
}

void WorkStore::removeTerminal(int number) const
{
    for (const char *ending : {"screen", "socket", "json"})
        unlink(file(terminalFile(number, ending)).c_str());
    announceChange();
}

Result<Descriptor> WorkStore::connect(int number) const
{
    return connectInFolder(m_folder, terminalFile(number, "socket"), SocketKind::Messages);
}

Result<void> WorkStore::replace(const std::string &name, const std::string &contents) const
{
    AtomicFile draft = SP_TRY(AtomicFile::create(file(name), 0600));
    SP_TRY(draft.write(contents));
    // A power cut ends every terminal anyway, and a flush would hold up the program's output.
    SP_TRY(draft.commit(AtomicFile::Existing::Replace,
                        name.starts_with(terminalPrefix) ? AtomicFile::Flush::No : AtomicFile::Flush::Yes));
    announceChange();
    return {};
}

} // namespace sandpiper::keeper
