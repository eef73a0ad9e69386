#include "core/service/sandboxes.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gate/host_images.h"
#include "core/service/wire.h"

#include <fmt/format.h>

#include <algorithm>
#include <fcntl.h>
#include <ranges>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper::service {
namespace {

/// What agents count on under sandboxd: git works without being set up, and nothing pages or prompts.
std::map<std::string, std::string> agentEnvironment()
{
    std::map<std::string, std::string> variables = {{"DEBIAN_FRONTEND", "noninteractive"},
                                                    {"GIT_PAGER", "cat"},
                                                    {"GIT_TERMINAL_PROMPT", "0"},
                                                    {"NO_COLOR", "1"},
                                                    {"PAGER", "cat"},
                                                    {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
                                                    {"PIP_NO_INPUT", "1"},
                                                    {"PIP_ROOT_USER_ACTION", "ignore"},
                                                    {"PYTHONUNBUFFERED", "1"},
                                                    {"UV_COMPILE_BYTECODE", "1"},
                                                    {"UV_CONCURRENT_DOWNLOADS", "2"},
                                                    {"UV_CONCURRENT_INSTALLS", "2"},
                                                    {"UV_SYSTEM_PYTHON", "1"}};
    const std::array git = {std::pair("safe.directory", "*"), std::pair("user.name", "Agent"),
                            std::pair("user.email", "agent@sandbox.local"), std::pair("init.defaultBranch", "main"),
                            std::pair("advice.detachedHead", "false")};
    variables["GIT_CONFIG_COUNT"] = std::to_string(git.size());
    for (size_t place = 0; place < git.size(); ++place) {
        variables[fmt::format("GIT_CONFIG_KEY_{}", place)] = git[place].first;
        variables[fmt::format("GIT_CONFIG_VALUE_{}", place)] = git[place].second;
    }
    return variables;
}

template <typename Number>
std::optional<Number> limitIn(const PolicyValues &values, std::string_view name, const std::string &alias)
{
    const std::optional<double> number = policyNumber(values, name, alias);
    return number ? std::optional(static_cast<Number>(*number)) : std::nullopt;
}

} // namespace

Sandboxes::Sandboxes(std::shared_ptr<HostHandle> host, const Settings &settings, const ServedPolicy &policy,
                     std::string instance)
    : m_host(std::move(host))
    , m_settings(settings)
    , m_policy(policy)
    , m_instance(std::move(instance))
    , m_hasImages(m_host->choices().image)
{
    for (const std::string &alias : std::views::keys(settings.runtimes))
        m_preparing.try_emplace(alias);
}

SandboxSpec Sandboxes::specFor(const std::string &alias) const
{
    const ServedRuntime &runtime = m_settings.runtimes.at(alias);
    const std::shared_ptr<const PolicyValues> values = m_policy.values();
    const std::string network = runtime.network.value_or(m_settings.network);
    Profile profile{.name = "sandboxd",
                    .limits = {limitIn<std::uint64_t>(*values, "mem_limit", alias),
                               policyNumber(*values, "cpus", alias), limitIn<int>(*values, "pids_limit", alias)},
                    .cpuShares = limitIn<int>(*values, "cpu_shares", alias),
                    .user = m_settings.sandboxUser ? fmt::format("{0}:{0}", *m_settings.sandboxUser) : "",
                    .ociRuntime = runtime.ociRuntime.value_or(m_settings.ociRuntime),
                    .network = {network == "none" ? NetworkAccess::None : NetworkAccess::Open},
                    .environment = runtime.environment};
    profile.environment.merge(agentEnvironment());
    // That user has no home folder in the image.
    if (m_settings.sandboxUser && m_hasImages)
        profile.environment.try_emplace("HOME", "/tmp");
    if (const auto size = limitIn<std::uint64_t>(*values, "tmpfs_size", {}))
        profile.memoryFolders["/tmp"] = *size;
    return {.image = m_hasImages ? runtime.image.base : "",
            .profile = profile,
            .engine = {m_settings.workDir, network == "none" || network == "bridge" ? "" : network,
                       limitIn<std::uint64_t>(*values, "memswap_limit", alias)}};
}

Result<std::vector<std::string>> Sandboxes::check(const Call &call) const
{
    if (!m_host->choices().profile)
        return fail(ErrorKind::Unsupported, "A service cannot make its sandboxes on " + m_host->name() + ".", {},
                    "Choose an engine, a cluster or local.");
    if (m_settings.keepsContainers && !m_host->createOptions()->canStop)
        return fail(ErrorKind::Unsupported,
                    "SANDBOXD_PERSIST_CONTAINERS needs sandboxes that can be stopped, which " + m_host->name()
                        + " does not make.",
                    {}, "Give that host a claim size.");
    if (!m_settings.workspaceRoot.empty() && !m_host->createOptions()->workspace)
        return fail(ErrorKind::Unsupported,
                    "Sandboxes on " + m_host->name() + " cannot have folders in SANDBOXD_WORKSPACE_ROOT.", {},
                    "Give that host a claim size, and set SANDBOXD_PERSIST_CONTAINERS instead.");
    SP_TRY(m_host->probe(call));
    std::set<std::string> weaknesses;
    for (const std::string &alias : std::views::keys(m_settings.runtimes)) {
        if (m_hasImages && !m_host->makesImages() && !m_settings.runtimes.at(alias).image.packages().empty())
            return fail(ErrorKind::Unsupported,
                        "The runtime " + printable(alias) + " would have to be built, which " + m_host->name()
                            + " cannot do.",
                        {}, "Name images in SANDBOXD_RUNTIMES.");
        SandboxSpec spec = specFor(alias);
        spec.workspace = m_settings.workspaceRoot;
        std::ranges::move(SP_TRY(m_host->checkSpec(spec, call)), std::inserter(weaknesses, weaknesses.end()));
    }
    if (!m_hasImages)
        weaknesses.emplace("A built-in sandbox has this computer's programs, so a runtime gives it only its limits.");
    return std::vector(weaknesses.begin(), weaknesses.end());
}

Result<std::string> Sandboxes::prepare(const std::string &alias, const Call &call)
{
    if (!m_host->makesImages())
        return specFor(alias).image;
    const auto sessionLock = SP_TRY(lockWithin(m_preparing.at(alias), call));
    return SP_TRY(m_host->imageMaker().make(
                      m_settings.runtimes.at(alias).image, [](const ImageProgress &) {}, call))
        .name;
}

std::string Sandboxes::nameFor(const std::string &id) const
{
    // A kept container has the name that sandboxd gives it, so that one service can take over from the other.
    std::string kept = "sandboxd-" + id;
    return m_settings.keepsContainers && m_host->createOptions()->workspace && checkName(kept)
               ? kept
               : fmt::format("served-{}-{}", m_instance, fingerprint(id));
}

Result<std::optional<SessionInfo>> Sandboxes::find(const std::string &name, const Call &call) const
{
    const Result<std::shared_ptr<SessionHandle>> found = m_host->find(name, call);
    if (failedWith(found, ErrorKind::NotFound))
        return std::nullopt;
    if (!found)
        return fail(ErrorKind::Failed, "The service cannot reach its sandboxes.", found.error().message);
    return (*found)->info();
}

Result<SessionInfo> Sandboxes::start(const SessionRecord &session, const Call &call)
{
    if (!m_settings.runtimes.contains(session.runtime))
        return fail(ErrorKind::Failed, "Its runtime, " + printable(session.runtime) + ", is no longer offered.");
    if (session.stage != Stage::Opening && m_settings.workspaceRoot.empty() && !SP_TRY(find(session.sandboxName, call)))
        return sandboxIsGone(session.id);
    Result<SessionInfo> started = run(session, call);
    if (!started)
        return fail(ErrorKind::Failed, "The sandbox could not be started. " + started.error().text());
    return started;
}

Result<SessionInfo> Sandboxes::run(const SessionRecord &session, const Call &call)
{
    SandboxSpec spec = specFor(session.runtime);
    spec.name = session.sandboxName;
    spec.workspace = SP_TRY(makeWorkspace(session.id));
    spec.isServiceWorkspace = true;
    if (const std::optional<SessionInfo> present = SP_TRY(find(spec.name, call))) {
        // Whoever paused it wants it to stay as it is, whatever its agent asks.
        if (present->state == SessionState::Paused)
            return fail(ErrorKind::Conflict, "Its operator has paused it.");
        if (present->state != SessionState::Running)
            SP_TRY(SP_TRY(m_host->open(*present, FileView::Live, Actor::Host))->change(Ability::Start, call));
        return SP_TRY(m_host->find(spec.name, call))->info();
    }
    spec.image = SP_TRY(prepare(session.runtime, call));
    return SP_TRY(m_host->create(spec, call, HostHandle::Baseline::None, Actor::Host)).info;
}

Result<void> Sandboxes::release(const std::string &name, Leaving leaving) const
{
    // This is never cancelled, because stopping halfway would leave a sandbox that nothing counts.
    const Call call = Call().within(2min);
    const std::optional<SessionInfo> present = SP_TRY(find(name, call));
    const Ability action =
        leaving == Leaving::WhatIsKept && m_settings.keepsContainers ? Ability::Stop : Ability::Purge;
    if (!present || (action == Ability::Stop && !present->isAbleTo(action)))
        return {};
    const Result<void> done = SP_TRY(m_host->open(*present, FileView::Live, Actor::Host))->change(action, call);
    if (!done && !failedWith(done, ErrorKind::NotFound))
        return fail(ErrorKind::Failed, "The sandbox could not be ended. " + done.error().text());
    return {};
}

std::string Sandboxes::workspaceOf(const std::string &id) const
{
    return m_settings.workspaceRoot.empty() ? "" : fmt::format("{}/{}/workspace", m_settings.workspaceRoot, id);
}

bool Sandboxes::hasWorkspace(const std::string &id) const
{
    return !m_settings.workspaceRoot.empty() && openFolder(workspaceOf(id));
}

Result<std::string> Sandboxes::makeWorkspace(const std::string &id) const
{
    std::string workspace = workspaceOf(id);
    if (workspace.empty())
        return workspace;
    SP_TRY(makePrivateFolder(path::parent(workspace)));
    if (mkdir(workspace.c_str(), 0755) != 0 && errno != EEXIST)
        return failSystem("Could not make " + printable(workspace), errno);
    if (m_settings.sandboxUser && m_hasImages && lchown(workspace.c_str(), *m_settings.sandboxUser, -1) != 0)
        return failSystem("Could not give " + printable(workspace) + " to SANDBOXD_SANDBOX_UID", errno);
    utimensat(AT_FDCWD, path::parent(workspace).c_str(), nullptr, 0);
    return workspace;
}

Result<void> Sandboxes::removeWorkspace(const std::string &id) const
{
    return m_settings.workspaceRoot.empty() ? Result<void>() : removeTree(path::parent(workspaceOf(id)));
}

std::optional<Timestamp> Sandboxes::lastStartOf(const std::string &id) const
{
    struct stat facts = {};
    if (!isSessionId(id) || !hasWorkspace(id) || lstat(path::parent(workspaceOf(id)).c_str(), &facts) != 0
        || !S_ISDIR(facts.st_mode))
        return std::nullopt;
    return fromEpochSeconds(facts.st_mtime);
}

Result<std::map<std::string, Timestamp>> Sandboxes::workspaces() const
{
    std::map<std::string, Timestamp> all;
    if (m_settings.workspaceRoot.empty())
        return all;
    for (const std::string &id : SP_TRY(namesIn(m_settings.workspaceRoot, SIZE_MAX))) {
        if (const std::optional<Timestamp> started = lastStartOf(id))
            all[id] = *started;
    }
    return all;
}

} // namespace sandpiper::service
