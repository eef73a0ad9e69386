#include "core/backends/daytona/daytona_host.h"

#include "core/backends/daytona/sandbox_facts.h"
#include "core/backends/daytona/sandbox_session.h"
#include "core/backends/daytona/toolbox.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <set>

namespace sandpiper::daytona {
namespace {

constexpr std::string_view schemePrefix = "daytona+";
constexpr size_t sandboxesPerPage = 200;
constexpr size_t maxPages = 250;

const HostOption organisationOption = {"organization", "Org. id",
                                       "Only needed with a personal token instead of an API key"};
const HostOption regionOption = {"region", "Region", "Optional region for new sandboxes, such as eu"};
const HostOption workDirOption = {"work_dir", "Folder", "Such as /workspace; the user's home by default"};

ActivityEvent lifecycleEvent(const SessionInfo &session, std::string summary, const std::string &key)
{
    ActivityEvent event = activityOf(session, ActivityKind::Lifecycle, Actor::Host, std::move(summary));
    event.key = key + ":" + session.id;
    return event;
}

ActivityEvent creationOf(const SessionInfo &session)
{
    ActivityEvent event = lifecycleEvent(session, "Created", "created");
    event.at = session.createdAt.value_or(event.at);
    return event;
}

/// Returns an empty string for a transitional state.
std::string arrivalAt(const SessionInfo &session)
{
    if (!session.trouble.empty())
        return "Failed";
    switch (session.state) {
    case SessionState::Running:
        return "Started";
    case SessionState::Paused:
        return "Paused";
    case SessionState::Stopped:
        return "Stopped";
    case SessionState::Archived:
        return "Archived";
    default:
        return {};
    }
}

class DaytonaHost final : public Host
{
public:
    explicit DaytonaHost(std::shared_ptr<Account> account)
        : m_account(std::move(account))
    {}

    Result<std::string> probe(const Call &call) override
    {
        SP_TRY(fetchPage("/sandbox?limit=1", call));
        return "Daytona at " + m_account->settings().address.host;
    }

    Result<HostIdentity> identity(const Call &call) override { return list(call).map(HostIdentity::ofSessions); }

    /// The same key works for both versions, so an account that has only the newer would look healthy and empty.
    std::string note() const override { return "Sandboxes that were made with Daytona's v2 API are not listed."; }

    void reconnect() override { m_account->credentials().forgetRefusal(); }

    Result<std::vector<SessionInfo>> list(const Call &call) override { return SP_TRY(survey(call)).sessions; }

    Result<SessionInfo> find(const std::string &name, const Call &call) override
    {
        const Json sandbox = SP_TRY(m_account->fetch(name, call));
        return m_account->describe(sandbox);
    }

    Result<void> watch(HostObserver &observer, const Call &call) override
    {
        ListingDiffer differ(observer);
        std::map<std::string, std::string> arrivals;
        for (bool isFirst = true;; isFirst = false) {
            const Survey found = SP_TRY(survey(call));
            for (const SessionInfo &gone : differ.update(found.sessions).removed) {
                observer.happened(lifecycleEvent(gone, std::string(removedSummary), "removed"));
                arrivals.erase(gone.id);
            }
            for (const SessionInfo &session : found.sessions) {
                const auto [last, isNew] = arrivals.try_emplace(session.id);
                if (isNew && !isFirst)
                    observer.happened(creationOf(session));
                const std::string arrival = arrivalAt(session);
                if (!arrival.empty() && std::exchange(last->second, arrival) != arrival && !isFirst)
                    observer.happened(lifecycleEvent(session, arrival, arrival + ":" + found.changedAt.at(session.id)));
            }
            observer.alive();
            // However many sandboxes there are, this sends at most one request a second.
            m_account->pollSleep().sleep(std::max<Milliseconds>(3s, found.pages * 1s), call.stop);
            SP_TRY(call.check());
        }
    }

    Result<std::vector<ActivityEvent>> history(Timestamp since, const Call &call) override
    {
        std::vector<ActivityEvent> events;
        for (const SessionInfo &session : SP_TRY(list(call))) {
            if (session.createdAt >= since)
                events.push_back(creationOf(session));
        }
        return events;
    }

    std::optional<CreateOptions> createOptions() const override
    {
        return CreateOptions{.image = true,
                             .network = true,
                             .workspace = false,
                             .description =
                                 "A sandbox in Daytona, billed to the key's organisation. Its image is a Daytona "
                                 "snapshot, which also sets its size. Leave the image empty for the default snapshot.",
                             .hasDefaultImage = true};
    }

    Result<std::vector<std::string>> images(const Call &call) override
    {
        std::vector<std::string> names;
        for (size_t number = 1; number <= maxPages; ++number) {
            const Json page = SP_TRY(fetchPage(fmt::format("/snapshots?limit=100&page={}", number), call));
            for (const JsonView snapshot : JsonView(page)["items"].items()) {
                if (snapshot["state"].text() == "active")
                    names.push_back(snapshot["name"].text());
            }
            if (std::cmp_less_equal(JsonView(page)["totalPages"].integer().value_or(0), number))
                break;
        }
        return names;
    }

    Result<std::vector<std::string>> checkSpec(const SandboxSpec &spec, const Call &) override
    {
        if (!spec.name.empty())
            SP_TRY(checkName(spec.name));
        if (!spec.workspace.empty())
            return fail(ErrorKind::Invalid, "A sandbox in Daytona cannot work in a folder on this computer.");
        if (spec.memoryLimit || spec.profile)
            return fail(ErrorKind::Invalid, "In Daytona the snapshot sets a sandbox's size and confinement.", {},
                        "Choose another snapshot instead of a memory limit or a profile.");
        const NetworkAccess network = spec.network.value_or(NetworkAccess());
        if (network.kind == NetworkAccess::Ask)
            return fail(ErrorKind::Unsupported, "A sandbox in Daytona cannot ask before it connects.", {},
                        "Give it an allowlist instead.");
        for (const std::string &entry : network.allowlist) {
            if (entry.find_first_of(":/") != std::string::npos)
                return fail(ErrorKind::Invalid,
                            "Daytona allows only whole domains, so it cannot allow " + printable(entry) + ".");
        }
        return {};
    }

    Result<SessionInfo> create(const SandboxSpec &spec, const Call &call) override
    {
        const Result<Json> made = m_account->api().ask(Quota::Creating, "POST", "/sandbox", orderFor(spec), call);
        if (failedWith(made, ErrorKind::Conflict))
            return fail(ErrorKind::Exists, "There is already a sandbox named “" + spec.name + "”.",
                        made.error().detail);
        SP_TRY(made);
        m_account->pollSleep().interrupt();
        const std::string id = JsonView(*made)["id"].text();
        Json sandbox = SP_TRY(m_account->awaitState(id, SessionState::Running, call));
        // The sandbox exists even if this fails.
        if (const Result<Json> labels = labelWorkDir(sandbox, call))
            sandbox["labels"] = *labels;
        m_account->pollSleep().interrupt();
        return m_account->describe(sandbox);
    }

    std::string withoutCredentials(std::string text) const override
    {
        return m_account->credentials().maskedIn(std::move(text));
    }

    std::string caution() const override { return m_account->settings().address.caution(); }

    std::unique_ptr<Session> open(const SessionInfo &info) override { return openSandbox(m_account, info); }

private:
    struct Survey
    {
        std::vector<SessionInfo> sessions;
        std::map<std::string, std::string> changedAt; ///< By id. It tells one event from the next, whoever sees them.
        size_t pages = 0;
    };

    Result<Json> fetchPage(const std::string &target, const Call &call)
    {
        Json page = SP_TRY(m_account->api().ask(Quota::Listing, "GET", target, {}, call));
        if (!JsonView(page)["items"].isList())
            return fail(ErrorKind::Malformed, "What answers at this address is not Daytona's v0 API.", {},
                        "Its address usually ends in /api.");
        return page;
    }

    Result<Survey> survey(const Call &call)
    {
        Survey found;
        std::string cursor;
        do {
            if (++found.pages > maxPages)
                return fail(ErrorKind::TooLarge, fmt::format("Daytona's list is longer than {} pages.", maxPages));
            const std::string from = cursor.empty() ? "" : "&cursor=" + urlEscaped(cursor);
            const Json page = SP_TRY(fetchPage(fmt::format("/sandbox?limit={}{}", sandboxesPerPage, from), call));
            for (const JsonView sandbox : JsonView(page)["items"].items()) {
                // A sandbox may move from a page to the next while they are read.
                if (isPresent(sandbox)
                    && found.changedAt.emplace(sandbox["id"].text(), sandbox["updatedAt"].text()).second)
                    found.sessions.push_back(m_account->describe(sandbox));
            }
            cursor = JsonView(page)["nextCursor"].text();
        } while (!cursor.empty());
        return found;
    }

    [[nodiscard]] Json orderFor(const SandboxSpec &spec) const
    {
        const NetworkAccess network = spec.network.value_or(NetworkAccess());
        Json order = {{"name", spec.chosenName()},
                      {"labels", {{sandboxLabel, "1"}}},
                      {"public", false},
                      {"networkBlockAll", network.kind == NetworkAccess::None}};
        if (network.kind == NetworkAccess::Allowlist)
            order["domainAllowList"] = joined(network.allowlist, ",");
        if (!spec.image.empty())
            order["snapshot"] = spec.image;
        if (!m_account->settings().region.empty())
            order["target"] = m_account->settings().region;
        return order;
    }

    /// Stores the work directory in a label, so that the toolbox need not be asked again. Returns all the labels.
    Result<Json> labelWorkDir(JsonView sandbox, const Call &call)
    {
        const std::string id = sandbox["id"].text();
        const Json answer = SP_TRY(Toolbox(m_account, id).ask("GET", "/work-dir", {}, call));
        Json labels = sandbox["labels"].textMap();
        labels[workDirLabel] = JsonView(answer)["dir"].text();
        SP_TRY(m_account->api().ask(Quota::General, "PUT", sandboxPath(id) + "/labels", {{"labels", labels}}, call));
        return labels;
    }

    std::shared_ptr<Account> m_account;
};

} // namespace

HostKind daytonaHostKind()
{
    return {.title = "Daytona",
            .description = "The sandboxes of a Daytona organisation, through its v0 API. The token is an API key.",
            .schemes = {"daytona+https", "daytona+http"},
            .exampleUrl = "daytona+https://app.daytona.io/api",
            .options = {organisationOption, regionOption, workDirOption},
            .takesToken = true};
}

Result<std::unique_ptr<Host>> makeDaytonaHost(const HostConfig &config, const HostContext &context)
{
    Account::Settings settings{SP_TRY(parseWebAddress(config.url.substr(schemePrefix.size()))),
                               config.option(organisationOption.key), config.option(regionOption.key),
                               config.option(workDirOption.key)};
    if (!settings.organisation.empty() && !checkName(settings.organisation))
        return fail(ErrorKind::Invalid, "An organisation's id can contain only letters, digits and dashes.");
    if (!settings.workDir.empty() && !settings.workDir.starts_with('/'))
        return fail(ErrorKind::Invalid, "The folder where agents work must start with a slash.");
    if (!settings.workDir.empty())
        settings.workDir = path::resolve("/", settings.workDir);
    return std::make_unique<DaytonaHost>(std::make_shared<Account>(config, context, std::move(settings)));
}

} // namespace sandpiper::daytona
