#include "core/review/session_export.h"

#include "core/base/formats/json.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/review/patch_series.h"
#include "core/review/untaken_work.h"
#include "core/workspace/archive_export.h"
#include "core/workspace/history/patch.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr size_t maxBundlePartSize = 64 * mebibyte;
constexpr int bundledLogLines = 10'000;

std::string safeNameOf(const SessionInfo &session)
{
    return checkName(session.name) ? session.name : "session";
}

Result<std::vector<Omission>> exportPatch(const std::shared_ptr<SessionHandle> &session, const Version &baseline,
                                          PatchPurpose purpose, const ByteSink &sink, const Call &call)
{
    const Comparison comparison =
        SP_TRY(workspaceOf(session).compare(baseline, {Version::Present}, Depth::Thorough, call));
    if (comparison.changes.empty())
        return fail(ErrorKind::NotFound,
                    "There are no changes since " + comparison.before.title + ", so there is no patch.");
    return writePatch(comparison, sink, call, purpose);
}

std::string factsAsJson(const SessionInfo &info, const SessionDetails &details)
{
    Json facts = {{"version", 1},
                  {"exported_at", formatUtc(now())},
                  {"host", info.host},
                  {"id", info.id},
                  {"name", info.name},
                  {"state", nameOf(info.state)},
                  {"tool", info.tool},
                  {"runtime", info.runtime},
                  {"tenant", info.tenant},
                  {"work_dir", info.workDir},
                  {"exit_reason", info.exitReason()}};
    for (const Fact &fact : details.facts)
        facts["facts"][fact.name] = maskSecrets(fact.value);
    for (const Fact &variable : details.environment)
        facts["environment"][variable.name] = secretMask;
    for (const Mount &mount : details.mounts)
        facts["mounts"].push_back(
            {{"target", mount.target}, {"source", mount.source}, {"kind", mount.kind}, {"writable", mount.writable}});
    return toJsonText(facts, 2) + "\n";
}

/// A part that cannot be had is named in the bundle's README, and the rest still go.
class Bundle
{
public:
    Bundle(const std::shared_ptr<SessionHandle> &session, const SessionDetails &details)
        : m_session(session)
    {
        // A short value would be masked wherever its few letters happen to stand.
        constexpr size_t minSecretLength = 6;
        for (const Fact &variable : details.environment) {
            if (variable.value.size() >= minSecretLength && maskSecrets(variable.name + "=x") != variable.name + "=x")
                m_secrets.push_back(variable.value);
        }
        m_parts["facts.json"] = withoutKnownSecrets(factsAsJson(session->info(), details));
    }

    enum class Masking { Needed, Done };

    Result<void> add(const std::string &name, Masking masking, const ByteProducer &produce)
    {
        std::string text;
        Result<void> produced = produce(collectInto(text, maxBundlePartSize));
        if (failedWith(produced, ErrorKind::Cancelled))
            return produced;
        if (!produced) {
            // A session with no changes or no baseline has no patch to give, and one that is gone has no files.
            const bool hasNone =
                failedWith(produced, ErrorKind::NotFound) || failedWith(produced, ErrorKind::Unsupported);
            leftOut.push_back({name, produced.error().message, hasNone ? Omission::Withheld : Omission::Loss});
            return {};
        }
        m_parts[name] = withoutKnownSecrets(masking == Masking::Needed ? maskSecretsByLine(text) : text);
        if (m_parts[name] != text && name.ends_with(".patch"))
            leftOut.push_back({name,
                               "Secrets in it were masked, so it may not apply. To get a patch that applies, export "
                               "the patch separately.",
                               Omission::Withheld});
        return {};
    }

    Result<void> write(const ByteSink &sink)
    {
        std::string &readme = m_parts["README.txt"];
        readme = fmt::format("{}, exported by Sandpiper.\nSecrets that were recognised by their name or format are "
                             "shown as {}. Others may remain.\n",
                             m_session->info().address(), secretMask);
        for (const Omission &omission : leftOut)
            readme += fmt::format("\n{}: {}", printable(omission.file), printable(omission.reason));
        return writeTextArchive(m_parts, safeNameOf(m_session->info()), sink);
    }

    std::vector<Omission> leftOut;

private:
    [[nodiscard]] std::string withoutKnownSecrets(std::string text) const
    {
        for (const std::string &secret : m_secrets)
            text = replacedAll(std::move(text), secret, secretMask);
        return m_session->host().withoutCredentials(std::move(text));
    }

    std::shared_ptr<SessionHandle> m_session;
    std::vector<std::string> m_secrets;
    std::map<std::string, std::string> m_parts;
};

Result<std::vector<Omission>> exportBundle(const std::shared_ptr<SessionHandle> &session, Journal &journal,
                                           const Version &baseline, const ByteSink &sink, const Call &call)
{
    Bundle bundle(session, SP_TRY(session->details(call)));
    SP_TRY(bundle.add("changes.patch", Bundle::Masking::Needed, [&](const ByteSink &part) -> Result<void> {
        bundle.leftOut = SP_TRY(exportPatch(session, baseline, PatchPurpose::Report, part, call));
        return {};
    }));
    SP_TRY(bundle.add("activity.jsonl", Bundle::Masking::Done, [&](const ByteSink &part) {
        return exportActivity(journal, {session->info().host, session->info().id}, ActivityFormat::JsonLines, part);
    }));
    if (session->info().abilities.has(Ability::Logs))
        SP_TRY(bundle.add("logs.txt", Bundle::Masking::Needed, [&](const ByteSink &part) {
            return session->readLogs({.lastLines = bundledLogLines, .output = part, .errorOutput = part}, call);
        }));
    SP_TRY(bundle.write(sink));
    return bundle.leftOut;
}

Result<std::vector<Omission>> writeExport(const std::shared_ptr<SessionHandle> &session, Journal &journal,
                                          const ExportRequest &request, const ByteSink &sink, const Call &call)
{
    const SessionInfo &info = session->info();
    if (request.kind == ExportKind::Patch)
        return exportPatch(session, request.baseline, PatchPurpose::Apply, sink, call);
    if (request.kind == ExportKind::Series)
        return writePatchSeries(SP_TRY(Review::open(session, Depth::Thorough, call)), sink, call);
    if (request.kind == ExportKind::Bundle)
        return exportBundle(session, journal, request.baseline, sink, call);
    if (request.kind == ExportKind::Workspace) {
        std::vector<Omission> leftOut =
            SP_TRY(writeWorkspaceArchive(*session, info.workDir, safeNameOf(info), sink, call));
        if (hasOwnGitFolder(*session))
            leftOut.push_back({".git",
                               "It borrows your repository's history, so it does not work outside the sandbox. The "
                               "commits are kept, and “take” copies them to your repository.",
                               Omission::Remark});
        if (!session->traits().showsLinks)
            leftOut.push_back({{}, "The host hides links and modes, so the archive has neither.", Omission::Remark});
        return leftOut;
    }
    const bool isCsv = request.kind == ExportKind::ActivityCsv;
    SP_TRY(
        exportActivity(journal, {info.host, info.id}, isCsv ? ActivityFormat::Csv : ActivityFormat::JsonLines, sink));
    return {};
}

} // namespace

ExportDelivery intoFile(const std::string &file, Overwrite overwrite)
{
    return std::bind_front(saveFile, file, overwrite);
}

std::string exportFileName(const SessionInfo &session, ExportKind kind)
{
    constexpr std::array endings = {".patch", ".tar.gz", "-bundle.tar.gz", "-activity.jsonl", "-activity.csv", ".mbox"};
    return safeNameOf(session) + endings.at(static_cast<size_t>(kind));
}

Result<std::vector<Omission>> exportSession(const std::shared_ptr<SessionHandle> &session, Journal &journal,
                                            const ExportRequest &request, const ExportDelivery &deliver,
                                            const Call &call)
{
    // The export is dated from its start: what an agent does meanwhile may not be in it.
    const ActivityEvent exported =
        activityOf(session->info(), ActivityKind::Action, Actor::Operator, std::string(exportedSummary));
    std::vector<Omission> leftOut;
    SP_TRY(deliver([&](const ByteSink &sink) -> Result<void> {
        leftOut = SP_TRY(writeExport(session, journal, request, sink, call));
        return {};
    }));
    const bool isWhole = std::ranges::all_of(leftOut, [](const Omission &one) { return one.kind == Omission::Remark; });
    if (isWhole && request.kind != ExportKind::ActivityJsonLines && request.kind != ExportKind::ActivityCsv)
        session->host().record(exported);
    return leftOut;
}

Result<void> exportActivity(Journal &journal, ActivityQuery query, ActivityFormat format, const ByteSink &sink)
{
    query.limit = std::numeric_limits<int>::max();
    query.withFolded = true;
    std::vector<ActivityEvent> events = SP_TRY(journal.search(query));
    std::ranges::reverse(events);
    return writeActivity(events, format, sink);
}

} // namespace sandpiper
