#include "core/gate/host_handle.h"

#include "core/base/log.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/gate/host_cleaner.h"
#include "core/gate/host_images.h"
#include "core/gate/host_permissions.h"
#include "core/gate/host_policy.h"
#include "core/gate/joined_session.h"
#include "core/gate/session_workspace.h"
#include "core/git/private_git.h"
#include "core/store/kept_output.h"

#include <algorithm>
#include <future>

namespace sandpiper {

HostHandle::HostHandle(const HostConfig &config, Result<std::unique_ptr<Host>> backend,
                       std::shared_ptr<Journal> journal, PolicyHistory history, Environment environment,
                       Folders folders)
    : m_name(config.name)
    , m_backend(std::move(backend))
    , m_journal(std::move(journal))
    , m_history(std::move(history))
    , m_environment(std::move(environment))
    , m_folders(std::move(folders))
    , m_url(config.url)
    , m_place(config.place())
{}

Result<Host *> HostHandle::backend() const
{
    return m_backend.map([](const std::unique_ptr<Host> &host) { return host.get(); });
}

std::string HostHandle::withoutCredentials(std::string text) const
{
    if (m_backend)
        text = (*m_backend)->withoutCredentials(std::move(text));
    const std::scoped_lock lock(m_mutex);
    for (const std::string &secret : m_secrets)
        text = withoutSecret(std::move(text), secret);
    return text;
}

void HostHandle::addSecret(std::string secret)
{
    const std::scoped_lock lock(m_mutex);
    m_secrets.push_back(std::move(secret));
}

Checkpoints HostHandle::checkpointsOf(const std::string &sessionId) const
{
    return Checkpoints(m_folders.data + "/checkpoints/" + fingerprint(m_place) + "-" + fingerprint(sessionId));
}

void HostHandle::setRefusal(std::optional<Error> refusal)
{
    const std::scoped_lock lock(m_mutex);
    m_refusal = std::move(refusal);
}

Result<void> HostHandle::checkWritable() const
{
    const std::scoped_lock lock(m_mutex);
    return m_refusal ? Failure(*m_refusal) : Result<void>();
}

void HostHandle::setPeers(std::vector<std::weak_ptr<HostHandle>> peers)
{
    const std::scoped_lock lock(m_mutex);
    m_peers = std::move(peers);
}

Result<std::shared_ptr<HostHandle>> HostHandle::peer(const std::string &name) const
{
    const std::scoped_lock lock(m_mutex);
    for (const std::weak_ptr<HostHandle> &known : m_peers) {
        if (std::shared_ptr<HostHandle> host = known.lock(); host && host->name() == name)
            return host;
    }
    return fail(ErrorKind::NotFound, "The host " + printable(name) + " has been removed in the meantime.");
}

void HostHandle::reconnect()
{
    if (m_backend)
        (*m_backend)->reconnect();
    m_retry.interrupt();
}

bool HostHandle::sleepBeforeRetry(Milliseconds maxDuration, const std::stop_token &stop)
{
    return m_retry.sleep(maxDuration, stop);
}

Result<void> HostHandle::trace(const StepSink &steps, const Call &call)
{
    return SP_TRY(backend())->trace(steps, call);
}

Result<std::string> HostHandle::probe(const Call &call)
{
    return SP_TRY(backend())->probe(call);
}

Result<HostIdentity> HostHandle::identity(const Call &call)
{
    return SP_TRY(backend())->identity(call);
}

Result<std::vector<SessionInfo>> HostHandle::list(const Call &call)
{
    return SP_TRY(backend())->list(call);
}

Result<std::shared_ptr<SessionHandle>> HostHandle::find(const std::string &name, const Call &call, FileView view)
{
    Host *host = SP_TRY(backend());
    const SessionInfo info = SP_TRY(host->find(name, call));
    return open(info, view);
}

Result<void> HostHandle::watch(HostObserver &observer, const Call &call)
{
    return SP_TRY(backend())->watch(observer, call);
}

Result<Usage> HostHandle::measure(const SessionInfo &session, const Call &call)
{
    return SP_TRY(open(session))->usage(call.within(10s));
}

std::vector<Result<Usage>> HostHandle::measure(const std::vector<SessionInfo> &sessions, const Call &call)
{
    static Workers pool(measuringLimits);
    std::vector<Result<Usage>> usages(sessions.size());
    std::vector<std::future<void>> measured;
    for (size_t place = 0; place < sessions.size(); ++place) {
        const auto task = std::make_shared<std::packaged_task<void()>>(
            [&, place] { usages[place] = measure(sessions[place], call); });
        measured.push_back(task->get_future());
        pool.post(m_name, [task] { (*task)(); });
    }
    std::ranges::for_each(measured, &std::future<void>::wait);
    return usages;
}

Result<std::optional<Capacity>> HostHandle::capacity(const Call &call)
{
    return SP_TRY(backend())->capacity(call);
}

Result<void> HostHandle::catchUp(std::optional<Timestamp> watchedUntil, const Call &call)
{
    Host *host = SP_TRY(backend());
    const Timestamp earliest = now() - Journal::maxCatchUpTime;
    // An overlap costs nothing, because the journal knows what it has seen.
    const Timestamp since = std::max(watchedUntil.value_or(earliest) - 1min, earliest);
    std::vector<ActivityEvent> events = SP_TRY(host->history(since, call));
    std::ranges::transform(events, events.begin(), std::bind_front(&HostHandle::fitToRecord, this));
    return m_journal->record(events);
}

void HostHandle::catchUpUnlessWatched(const Call &call)
{
    if (const Result<Journal::Coverage> coverage = m_journal->coverage(m_name); coverage && !coverage->watchedNow)
        ignoreFailure(catchUp(coverage->watchedUntil, call.within(3s)));
}

std::optional<CreateOptions> HostHandle::createOptions() const
{
    return m_backend ? (*m_backend)->createOptions() : std::nullopt;
}

Result<std::vector<std::string>> HostHandle::images(const Call &call)
{
    return SP_TRY(backend())->images(call);
}

std::vector<Diagnosis> HostHandle::diagnose(const SandboxSpec &spec, const Call &call)
{
    if (!m_backend)
        return {{Diagnosis::Other, m_backend.error()}};
    std::vector<Diagnosis> found = (*m_backend)->diagnose(spec, call);
    if (!found.empty() || !hasPolicy())
        return found;

    if (const Result<PolicyDrift> drift = policy().drift(call); !drift)
        found.push_back({Diagnosis::Other, drift.error()});
    else if (!drift->isEmpty())
        found.push_back({Diagnosis::PolicyDrift,
                         {ErrorKind::Conflict,
                          std::string(policyDriftPrefix) + drift->text() + ".",
                          {},
                          "Apply the intended policy again, or accept this one: “sandpiperctl policy reapply " + m_name
                              + "” or “policy accept " + m_name + "”."}});
    return found;
}

Result<std::vector<std::string>> HostHandle::checkSpec(const SandboxSpec &spec, const Call &call)
{
    SP_TRY(checkWritable());
    Host *host = SP_TRY(backend());
    if (!(spec.runtime + spec.tenant).empty() && !choices().runtimeAndTenant)
        return fail(ErrorKind::Invalid, "This host has no runtimes or tenants to choose from.");
    return host->checkSpec(spec, call);
}

Result<NewSession> HostHandle::create(const SandboxSpec &spec, const Call &call, Baseline baseline, Actor actor)
{
    SP_TRY(checkSpec(spec, call));
    Host *host = SP_TRY(backend());
    const Timestamp asked = now();
    const Result<SessionInfo> made = host->create(spec, call);
    if (!made) {
        log::warning("Creating a sandbox on " + m_name + " failed: " + made.error().text());
        return Failure(made.error());
    }
    ActivityEvent event =
        activityOf(*made, ActivityKind::Action, actor,
                   "Create from " + made->runtime + (spec.profile ? ", by the profile " + spec.profile->name : ""));
    event.at = asked;
    record(event);
    log::info("Created " + made->address());
    NewSession created{*made, privateGitOf(made->id).load().value_or(PrivateGitRecord()).notes};
    if (baseline == Baseline::Checkpoint)
        takeFirstCheckpoint(created, call);
    return created;
}

/// The sandbox exists even if this fails, so a failure is reported with it and goes into its record.
void HostHandle::takeFirstCheckpoint(NewSession &made, const Call &call)
{
    const Result<std::shared_ptr<SessionHandle>> session = open(made.info);
    if (!session || !suitsAutoCheckpoints(**session))
        return;
    const Workspace workspace = workspaceOf(*session);
    if (const auto git = privateGitOf(made.info.id).load(); git && !git->repositories.empty()) {
        ignoreFailure(noteOrigin(*session, call));
        if (git->repositories.front().isForCopy)
            ignoreFailure(workspace.checkpoints().borrow(git->repositories.front().objects, call));
    }
    const Result<Checkpoint> taken =
        workspace.takeCheckpoint(CheckpointTrigger::Creation, {}, Depth::Quick, call.quietly());
    if (taken && taken->skipped > 0)
        made.notInCheckpoint = workspace.checkpoints().load(taken->number).value_or(Snapshot()).omissions;
    if (taken)
        return;
    made.checkpointProblem = taken.error();
    ActivityEvent event = activityOf(made.info, ActivityKind::Action, Actor::Operator, "Take its first checkpoint");
    event.problem = taken.error().message;
    record(event);
}

Result<std::shared_ptr<SessionHandle>> HostHandle::open(const SessionInfo &info, FileView view, Actor actor)
{
    Host *host = SP_TRY(backend());
    std::unique_ptr<Session> session = host->open(info);
    if (const auto &[container, lends] = info.container; container) {
        Host *engine = SP_TRY(SP_TRY(peer(container->host))->backend());
        session = openJoined(std::move(session), engine->open(*container), lends);
    }
    return std::make_shared<SessionHandle>(shared_from_this(), info, std::move(session), view, actor);
}

std::shared_ptr<SessionHandle> HostHandle::openRecord(const std::string &id, const std::string &name)
{
    struct Absent final : Session, Logs
    {
        Absent(std::shared_ptr<Journal> kept, SessionKey gone)
            : journal(std::move(kept))
            , key(std::move(gone))
        {}

        Result<SessionDetails> details(const Call &) override { return SessionDetails{.factsOnly = true}; }
        Logs *logs() override { return this; }
        Result<void> readLogs(const LogRequest &request, const Call &) override
        {
            return KeptOutput(*journal).read(key, request);
        }

        std::shared_ptr<Journal> journal;
        SessionKey key;
    };
    SessionTraits traits;
    traits.isRecord = true;
    traits.explainMissing(Abilities::all(), "Only its checkpoints and its activity are left.");
    const SessionInfo info{
        .host = m_name, .id = id, .name = name, .abilities = {Ability::Logs}, .traits = std::move(traits)};
    return std::make_shared<SessionHandle>(shared_from_this(), info, std::make_unique<Absent>(m_journal, info.key()),
                                           FileView::Passive, Actor::Operator);
}

Result<std::shared_ptr<SessionHandle>> HostHandle::findRecord(const std::string &nameOrId)
{
    for (const ActivityEvent &event : SP_TRY(m_journal->search({m_name, nameOrId}))) {
        if (!event.sessionId.empty())
            return openRecord(event.sessionId, event.sessionName);
    }
    // Commits are kept by the session's id, which still works once the journal has forgotten its name.
    if (privateGitOf(nameOrId).exists())
        return openRecord(nameOrId, nameOrId);
    return noSuchSession(nameOrId);
}

Result<std::shared_ptr<SessionHandle>> HostHandle::openRestoredFolder(const std::string &id, const std::string &name)
{
    struct LeftFolder final : Session
    {
        explicit LeftFolder(const std::string &folder)
            : files(folder, folder)
        {}
        Result<SessionDetails> details(const Call &) override { return SessionDetails{.factsOnly = true}; }
        Files *storedFiles() override { return &files; }

        RootedFiles files;
    };
    for (const Checkpoint &checkpoint : SP_TRY(checkpointsOf(id).list())) {
        if (checkpoint.folder.empty())
            continue;
        SessionTraits traits;
        traits.showsUsersGitFolder = true;
        const SessionInfo info{.host = m_name,
                               .id = id,
                               .name = name,
                               .state = SessionState::Folder,
                               .workDir = checkpoint.folder,
                               .abilities = {Ability::StoredFiles},
                               .traits = std::move(traits),
                               .suppliedFolder = checkpoint.folder,
                               .hasSuppliedFiles = true};
        return std::make_shared<SessionHandle>(shared_from_this(), info,
                                               std::make_unique<LeftFolder>(checkpoint.folder), FileView::Passive,
                                               Actor::Operator);
    }
    return noSuchSession(name);
}

HostPolicy HostHandle::policy()
{
    return {shared_from_this(), backend().map(&Host::policies), m_history};
}

HostImages HostHandle::imageMaker()
{
    return {shared_from_this(), backend().map(&Host::imageMaker)};
}

HostCleaner HostHandle::cleaner(CleaningRules rules)
{
    return {shared_from_this(), backend().map(&Host::housekeeping), std::move(rules)};
}

HostPermissions HostHandle::permissions()
{
    return {shared_from_this(), backend().map(&Host::rules), backend().map(&Host::approvals)};
}

Result<void> HostHandle::change(std::string summary, const std::function<Result<void>()> &action)
{
    SP_TRY(checkWritable());
    ActivityEvent event = activityOf({.host = m_name}, ActivityKind::Action, Actor::Operator, std::move(summary));
    Result<void> outcome = action();
    event.duration = now() - event.at;
    event.problem = outcome ? "" : outcome.error().message;
    record(event);
    return outcome;
}

ActivityEvent HostHandle::fitToRecord(ActivityEvent event) const
{
    event.summary = withoutCredentials(std::move(event.summary));
    event.output = withoutCredentials(std::move(event.output));
    event.problem = withoutCredentials(std::move(event.problem));
    event.isOwn = event.isOwn && !m_actsForOthers;
    return event;
}

void HostHandle::record(ActivityEvent event) const
{
    if (const Result<void> recorded = m_journal->record(fitToRecord(std::move(event))); !recorded)
        log::warning("An event was not recorded: " + recorded.error().text());
}

} // namespace sandpiper
