#include "core/gate/session_transcripts.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/observer/observation.h"
#include "core/transcripts/transcript_recorder.h"

#include <set>

namespace sandpiper {

namespace {

/// Returns the folders that an agent in the session may have as its home.
std::set<std::string> homeFoldersOf(SessionHandle &session, const Call &call)
{
    constexpr size_t maxHomes = 6;
    std::set<std::string> homes = {session.info().workDir};
    for (const Fact &variable : session.details(call).value_or(SessionDetails()).environment) {
        if (variable.name == "HOME")
            homes.insert(path::resolve("/", variable.value));
    }
    homes.insert("/root");
    for (const std::string &account : split(readWholeFile(session, "/etc/passwd", mebibyte, call).value_or(""), '\n')) {
        const size_t start = account.find(":/home/");
        if (start != std::string::npos && homes.size() < maxHomes)
            homes.insert(path::resolve("/", account.substr(start + 1, account.find(':', start + 1) - start - 1)));
    }
    return homes;
}

} // namespace

Result<void> recordTranscripts(SessionHandle &session, const Call &call)
{
    const SessionInfo &info = session.info();
    observer::flush(info);
    // A machine or a folder that is no sandbox has its user's own transcripts, which are none of our business.
    if (!info.isolated || !session.fileSource())
        return {};

    const HostHandle &host = session.host();
    const bool isHere = !info.homeOnHost.empty();
    RootedFiles ownHome(info.homeOnHost, std::string(Provision::home));
    Files &files = isHere ? static_cast<Files &>(ownHome) : session;
    const std::set<std::string> homes = isHere ? std::set{std::string(Provision::home)} : homeFoldersOf(session, call);
    transcripts::TranscriptRecorder recorder(host.journal(), info, files, host.folders().data,
                                             std::bind_front(&HostHandle::fitToRecord, &host));

    for (const KnownAgent &agent : SP_TRY(loadKnownAgents(host.folders().settings))) {
        for (const std::string &home : agent.transcriptFolder.empty() ? std::set<std::string>() : homes) {
            const std::string folder = path::join(home, agent.transcriptFolder);
            // Asking the host runs nothing in the session.
            if (!isHere
                && !(info.isAbleTo(Ability::StoredFiles) ? session.statStored(folder, call)
                                                         : session.stat(folder, call)))
                continue;
            if (const Result<void> recorded = recorder.record(agent, folder, call);
                !recorded && !concernsOneFile(recorded.error()))
                return recorded;
        }
    }
    return call.check();
}

} // namespace sandpiper
