#include "core/gate/fleet.h"

#include "core/backends/registry/registry.h"
#include "core/base/log.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gate/session_handle.h"
#include "core/gate/session_joins.h"
#include "core/git/private_git.h"

#include <algorithm>
#include <future>
#include <ranges>

namespace sandpiper {
namespace {

Failure noSuchHost(const std::string &name)
{
    return fail(ErrorKind::NotFound, "There is no host named “" + printable(name) + "”.");
}

Error openedReadOnly()
{
    return {ErrorKind::ReadOnly, "Sandpiper was opened read-only, so it cannot change anything."};
}

bool reachTheSame(const HostConfig &one, const HostConfig &other)
{
    const auto place = [](const HostConfig &config) {
        return config.location().starts_with('/') ? realPath(config.location()).value_or(config.url) : config.place();
    };
    return place(one) == place(other);
}

} // namespace

Fleet::Fleet(const Environment &environment, bool readOnly, Asker ask, Asker tell)
    : m_readOnly(readOnly)
    , m_context(std::make_unique<HostContext>(makeHostContext(environment, std::move(ask), std::move(tell))))
    , m_journal(std::make_shared<Journal>(m_context->folders.data))
    , m_saved(m_context->folders.settings)
    , m_tokens(environment, m_context->folders.settings)
{
    m_context->announceInternalRun = [journal = m_journal](const SessionInfo &session, const std::string &runId) {
        ActivityEvent event = activityOf(session, ActivityKind::Command, Actor::Internal, {});
        event.runId = runId;
        ignoreFailure(journal->record(event));
    };
    m_context->record = [journal = m_journal](const std::vector<ActivityEvent> &events) {
        if (const Result<void> recorded = events.empty() ? Result<void>() : journal->record(events); !recorded)
            log::warning("Events were not recorded: " + recorded.error().text());
    };
    m_context->fetchToken = std::bind_front(&Tokens::fetch, m_tokens);
}

Fleet::~Fleet() = default;

Result<void> Fleet::checkWritable() const
{
    return m_readOnly ? Failure(openedReadOnly()) : Result<void>();
}

const Environment &Fleet::environment() const
{
    return m_context->environment;
}

const Folders &Fleet::folders() const
{
    return m_context->folders;
}

std::vector<HostEntry> Fleet::entriesWith(const std::vector<HostConfig> &saved) const
{
    std::vector<HostEntry> entries;
    for (const FoundHost &found : findHosts(m_context->environment)) {
        const auto sameName = std::ranges::find(saved, found.config.name, &HostConfig::name);
        const auto samePlace = [&found](const HostConfig &config) { return reachTheSame(config, found.config); };
        // An engine that was saved under another name is not listed again, which would also undo a read-only mark.
        if (sameName != saved.end())
            entries.push_back({*sameName, found.title, samePlace(*sameName) ? found.source : "", true});
        else if (found.config.name == localHostName || std::ranges::none_of(saved, samePlace))
            entries.push_back({found.config, found.title, found.source, false});
    }
    for (const HostConfig &config : saved) {
        if (std::ranges::none_of(entries, [&config](const HostEntry &entry) { return entry.config == config; }))
            entries.push_back({config, config.name, {}, true});
    }
    return entries;
}

std::shared_ptr<HostHandle> Fleet::handleFor(const HostEntry &entry) const
{
    std::shared_ptr<HostHandle> earlier;
    for (FleetMember &member : members()) {
        member.entry.config.readOnly = entry.config.readOnly;
        member.entry.config.autoCheckpoints = entry.config.autoCheckpoints;
        member.entry.config.colour = entry.config.colour;
        if (member.entry.config == entry.config)
            earlier = member.handle;
    }
    if (earlier && earlier->isUsable())
        return earlier;

    Result<std::unique_ptr<Host>> backend = makeHost(entry.config, *m_context);
    if (!backend && earlier)
        return earlier;
    if (!backend && !entry.saved)
        backend.error().detail = "from " + entry.source;
    return std::make_shared<HostHandle>(entry.config, std::move(backend), m_journal,
                                        PolicyHistory(entry.config.dataFile(folders(), "policy")),
                                        m_context->environment, folders());
}

Result<std::shared_ptr<SessionHandle>> Fleet::session(const std::string &address, const Call &call, FileView view) const
{
    const auto [hostName, nameOrId] = SessionAddress::parse(address);
    if (nameOrId.empty())
        return fail(ErrorKind::Invalid, "“" + printable(address) + "” is not HOST/SESSION.");
    const std::shared_ptr<SessionHandle> found = SP_TRY(SP_TRY(host(hostName))->find(nameOrId, call, view));
    // Its container may only be paused, and then a command would make the service delete it. The service notices a
    // pause only after up to half a minute.
    const SessionInfo &info = found->info();
    const auto wasJustPaused = [&] {
        const ActivityQuery pauses{.host = info.host,
                                   .session = info.id,
                                   .text = actionName(Ability::Pause, info),
                                   .since = now() - 1min,
                                   .kind = ActivityKind::Action};
        return !m_journal->search(pauses).value_or(std::vector<ActivityEvent>()).empty();
    };
    const bool mayBePaused = info.isSandboxDown || (!info.serviceSessionId.empty() && wasJustPaused());
    return mayBePaused ? withContainer(found, call, view) : found;
}

std::vector<SessionInfo> Fleet::containers(const Call &call) const
{
    std::vector<std::future<Result<std::vector<SessionInfo>>>> answers;
    for (const FleetMember &member : members()) {
        if (member.handle->hasContainers())
            answers.push_back(
                std::async(std::launch::async, &HostHandle::list, member.handle, call.quietly().within(5s)));
    }
    std::vector<SessionInfo> all;
    for (auto &answer : answers)
        std::ranges::copy_if(answer.get().value_or(std::vector<SessionInfo>()), std::back_inserter(all),
                             &SessionInfo::isContainer);
    return all;
}

Result<std::shared_ptr<SessionHandle>> Fleet::withContainer(const std::shared_ptr<SessionHandle> &session,
                                                            const Call &call, FileView view) const
{
    const SessionInfo &info = session->info();
    if (info.isContainer || info.serviceSessionId.empty() || info.container.info)
        return session;
    std::vector<SessionInfo> all = containers(call);
    all.push_back(info);
    return SP_TRY(host(info.host))->open(join(std::move(all)).back(), view);
}

std::vector<SessionInfo> Fleet::join(std::vector<SessionInfo> sessions) const
{
    std::map<SessionKey, const SessionInfo *> byKey;
    std::vector<const SessionInfo *> all;
    all.reserve(sessions.size());
    for (const SessionInfo &session : sessions)
        all.push_back(byKey[session.key()] = &session);
    SessionJoins joins = findJoins(all);

    const JoinLog record(*m_journal);
    std::vector<JoinLog::Join> found;
    found.reserve(joins.owners.size());
    for (const auto &[part, owner] : joins.owners)
        found.push_back({part, *byKey.at(owner)});
    if (!found.empty())
        ignoreFailure(record.note(found));

    std::erase_if(sessions, [&joins](const SessionInfo &one) { return joins.owners.contains(one.key()); });
    for (SessionInfo &session : sessions) {
        if (auto joined = joins.joined.extract(session.key()))
            session = std::move(joined.mapped());
        if (const auto ending =
                session.isSandboxDown ? record.lastEnding(session.key()).value_or(std::nullopt) : std::nullopt)
            noteContainerEnd(session, *ending);
    }
    return sessions;
}

std::shared_ptr<HostHandle> Fleet::unsavedHost(const HostConfig &config) const
{
    std::shared_ptr<HostHandle> handle = handleFor({.config = config, .saved = true});
    if (m_readOnly)
        handle->setRefusal(openedReadOnly());
    return handle;
}

Result<void> Fleet::reload()
{
    const std::scoped_lock reloading(m_reloading);
    const Result<std::vector<HostConfig>> loaded = m_saved.load();
    if (loaded)
        m_lastSaved = *loaded;

    std::vector<FleetMember> fresh;
    for (HostEntry &entry : entriesWith(m_lastSaved)) {
        std::optional<Error> refusal;
        if (m_readOnly)
            refusal = openedReadOnly();
        else if (!loaded)
            refusal = {ErrorKind::ReadOnly, "Nothing can be changed while the saved hosts cannot be read."};
        else if (entry.config.readOnly)
            refusal = {ErrorKind::ReadOnly, "The host " + entry.config.name + " is marked read-only."};
        const std::shared_ptr<HostHandle> handle = handleFor(entry);
        handle->setRefusal(refusal);
        entry.caution = handle->caution();
        fresh.push_back({std::move(entry), handle});
    }

    std::vector<std::weak_ptr<HostHandle>> peers;
    std::ranges::transform(fresh, std::back_inserter(peers), &FleetMember::handle);
    for (const FleetMember &member : fresh)
        member.handle->setPeers(peers);

    const std::scoped_lock lock(m_mutex);
    for (const FleetMember &old : m_members) {
        if (std::ranges::find(fresh, old.handle, &FleetMember::handle) == fresh.end())
            old.handle->setRefusal(Error{ErrorKind::ReadOnly, "This host has been edited or removed in the meantime."});
    }
    m_members = std::move(fresh);
    return loaded.map([](const auto &) {});
}

std::vector<Error> Fleet::settingsProblems() const
{
    return sandpiper::settingsProblems(folders());
}

std::vector<FleetMember> Fleet::members() const
{
    const std::scoped_lock lock(m_mutex);
    return m_members;
}

Result<std::shared_ptr<HostHandle>> Fleet::host(const std::string &name) const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<std::string> names;
    for (const FleetMember &member : m_members) {
        if (member.handle->name() == name)
            return member.handle;
        names.push_back(member.handle->name());
    }
    return fail(ErrorKind::NotFound, noSuchHost(name).value().message, {},
                "The hosts are: " + joined(names, ", ") + ".");
}

std::vector<HostKind> Fleet::hostKinds()
{
    return sandpiper::hostKinds();
}

std::vector<FoundHost> Fleet::suggestions() const
{
    return suggestHosts(m_context->environment);
}

Result<std::string> Fleet::test(const HostConfig &config, const Call &call, const std::string &token,
                                const StepSink &steps) const
{
    HostContext context = *m_context;
    if (!token.empty())
        context.fetchToken = [token](const HostConfig &, const Call &) {
            return Tokens::checked(token, "What was entered");
        };
    const std::unique_ptr<Host> backend = SP_TRY(makeHost(config, context));
    if (steps)
        SP_TRY(backend->trace(steps, call));
    return backend->probe(call);
}

std::string Fleet::caution(const HostConfig &config) const
{
    const Result<std::unique_ptr<Host>> backend = makeHost(config, *m_context);
    return backend ? (*backend)->caution() : "";
}

Result<void> Fleet::checkForSaving(const HostConfig &config) const
{
    SP_TRY(checkWritable());
    SP_TRY(checkName(config.name));
    SP_TRY(checkColour(config.colour));
    SP_TRY(makeHost(config, *m_context));
    for (const auto &[key, value] : config.options) {
        if (printable(value) != value)
            return fail(ErrorKind::Invalid, "The option “" + key + "” must be UTF-8 without control characters.");
    }
    const std::string variable = config.option(token_option::variable);
    const auto values = std::views::values(m_context->environment.variables());
    if (!variable.empty() && m_context->environment.get(variable).empty() && std::ranges::count(values, variable) > 0)
        return fail(ErrorKind::Invalid, "That is the value of an environment variable, not its name.", {},
                    "Leave out the dollar sign.");
    if (printable(config.url) != config.url)
        return fail(ErrorKind::Invalid, "An address must be UTF-8 without control characters.", {},
                    "In a folder's address, write other bytes like %FF.");

    return {};
}

Result<void> Fleet::saveHost(HostConfig config, const std::string &replacing, const Call &call,
                             const std::optional<NewToken> &token)
{
    if (token)
        config.options[token_option::kept] = "to come";
    SP_TRY(checkForSaving(config));
    if (token)
        config.options[token_option::kept] = SP_TRY(m_tokens.keep(config.url, *token, call));

    HostConfig replaced;
    const auto put = [&](std::vector<HostConfig> &hosts) -> Result<void> {
        if (config.name != replacing && std::ranges::find(hosts, config.name, &HostConfig::name) != hosts.end())
            return fail(ErrorKind::Exists, "There is already a host named “" + config.name + "”.", {},
                        "Choose another name, or remove that one first.");
        const auto old = std::ranges::find(hosts, replacing, &HostConfig::name);
        const std::string kept = config.option(token_option::kept);
        if (old != hosts.end() && old->place() != config.place() && !kept.empty()
            && kept == old->option(token_option::kept))
            return fail(ErrorKind::Invalid, "The saved token is for the old address.", {},
                        "Enter the token again for the new address.");
        if (old != hosts.end())
            replaced = std::exchange(*old, config);
        else
            hosts.push_back(config);
        // This must happen before the new name can be watched, which would start a second record.
        return replacing.empty() || replacing == config.name ? Result<void>()
                                                             : m_journal->renameHost(replacing, config.name);
    };
    const Result<void> saved = m_saved.edit(put, call);
    if (!saved && token)
        eraseToken(config, call);
    SP_TRY(saved);
    if (replaced.option(token_option::kept) != config.option(token_option::kept))
        eraseToken(replaced, call);
    log::info("Saved the host " + config.name);
    return reload();
}

Result<void> Fleet::removeHost(const std::string &name, const Call &call)
{
    SP_TRY(checkWritable());
    HostConfig removed;
    const auto drop = [&](std::vector<HostConfig> &hosts) -> Result<void> {
        if (const auto found = std::ranges::find(hosts, name, &HostConfig::name); found != hosts.end()) {
            removed = *found;
            hosts.erase(found);
            return {};
        }
        if (host(name))
            return fail(ErrorKind::Invalid, "“" + name + "” is not a saved host, so it cannot be removed.");
        return noSuchHost(name);
    };
    SP_TRY(m_saved.edit(drop, call));
    eraseToken(removed, call);
    log::info("Removed the host " + name);
    return reload();
}

void Fleet::eraseToken(const HostConfig &host, const Call &call) const
{
    if (const Result<void> erased = m_tokens.erase(host, call); !erased)
        log::warning("The old token of " + host.name + " was not erased: " + erased.error().text());
}

Result<void> Fleet::forget(const SessionKey &session)
{
    SP_TRY(checkWritable());
    if (const auto handle = host(session.host)) {
        SP_TRY((*handle)->checkWritable());
        SP_TRY((*handle)->checkpointsOf(session.id).removeAll(Call().within(10s)));
        // A sandbox that is still there needs its git folder and its terminals.
        const PrivateGit git = (*handle)->privateGitOf(session.id);
        const keeper::WorkStore work = (*handle)->workOf(session.id);
        if ((git.exists() || work.load() != Work())
            && failedWith((*handle)->find(session.id, Call().within(10s)), ErrorKind::NotFound)) {
            SP_TRY(git.remove());
            SP_TRY(work.remove());
        }
    }
    SP_TRY(m_journal->forget(session));
    log::info("Forgot the activity of " + session.host + "/" + session.id);
    return {};
}

} // namespace sandpiper
