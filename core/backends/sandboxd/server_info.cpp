#include "core/backends/sandboxd/server_info.h"

#include "core/base/path.h"
#include "core/policy/policy_json.h"

namespace sandpiper::sandboxd {
namespace {

std::vector<Fact> fixedSettingsIn(JsonView policy, bool keepsWorkspaces)
{
    const auto orElse = [&policy](const char *key, const char *usual) {
        return policy[key].text().empty() ? usual : policy[key].text();
    };
    const std::optional<std::int64_t> user = policy["sandbox_uid"].integer();
    return {{"Network", orElse("network_mode", "The engine's default")},
            {"OCI runtime", orElse("oci_runtime", "The engine's default")},
            {"Work directory", policy["work_dir"].text()},
            {"User", user ? std::to_string(*user) : "The image's default"},
            {"Workspaces", keepsWorkspaces ? "Kept on disk" : "Not kept"},
            {"Containers", policy["persist_containers"].isTrue() ? "Kept when stopped" : "Not kept"}};
}

ServicePolicy servicePolicyIn(JsonView reported, bool keepsWorkspaces)
{
    ServicePolicy policy{.fixed = fixedSettingsIn(reported, keepsWorkspaces),
                         .keepsWorkspaces = keepsWorkspaces,
                         .keepsContainers = reported["persist_containers"].isTrue()};
    for (const PolicyField &field : policyFields()) {
        if (reported.has(field.name))
            policy.values[std::string(field.name)] = policyValueIn(reported[field.name], field);
    }
    for (const JsonView runtime : reported["runtimes"].items()) {
        const std::string alias = runtime["alias"].text();
        if (alias.empty())
            continue;
        policy.runtimes.push_back({alias, runtime["image"].text(), runtime["description"].text(),
                                   runtime["builds"].isTrue(), runtime["network_mode"].text(),
                                   runtime["oci_runtime"].text()});
        for (const PolicyField &field : policyFields()) {
            if (!field.perRuntime || !runtime.has(field.name))
                continue;
            // The service reports only what applies, not whether the runtime sets it.
            const PolicyValue applies = policyValueIn(runtime[field.name], field);
            const bool follows = applies == PolicyKey{&field}.effectiveIn(policy.values);
            policy.values[PolicyKey{&field, alias}.text()] = follows ? PolicyValue() : applies;
        }
    }
    return policy;
}

/// A service without a workspace root says so whatever workspace is asked for.
Result<bool> keepsWorkspaces(Client &client, const Call &call)
{
    const Response answer =
        SP_TRY(client.ask({"POST", "/workspaces/sandpiper-no-such-session/ls", {{"path", "."}}}, call));
    if (!answer.isSuccess() && (!answer.reason() || (answer.status != 404 && answer.status != 409)))
        return answer.refusal();
    return answer.status != 409;
}

} // namespace

Result<ServerInfo> ServerInfo::learn(Client &client, bool hasServiceToken, const Call &call)
{
    const Json index = SP_TRY(client.index(call));
    const std::vector<std::string> routes = JsonView(index)["endpoints"].texts();
    const JsonView health = JsonView(index)["health"];
    ServerInfo facts{.routes = {routes.begin(), routes.end()},
                     .capacity = {health["limit"].integer(), health["open_limit"].integer()}};
    if (!facts.routes.contains("/sessions"))
        return fail(ErrorKind::Malformed, "What answers at this address has no sessions, so it is not sandboxd.");
    if (!hasServiceToken)
        return facts;

    const Json answer = SP_TRY(client.json({.target = "/policy"}, call));
    const JsonView policy(answer);
    if (!policy["runtimes"].isList())
        return fail(ErrorKind::Malformed, "The service's policy could not be understood.");
    const Result<bool> keeps = facts.hasWorkspaceRoute("ls") ? keepsWorkspaces(client, call) : false;
    SP_TRY(call.check());
    facts.policy = servicePolicyIn(policy, keeps.value_or(false));
    if (!keeps)
        facts.workspacesProblem = keeps.error();
    // The list of routes has no methods, but this route came with the release that could first change its policy.
    if (!facts.speaksRun() && !facts.hasWorkspaceRoute("read_bytes"))
        facts.policy.whyLocked =
            "This release of sandboxd cannot change its policy while it runs; 0.2.25 and later can.";
    facts.isOperator = policy["sandpiper"]["caller"].text() == "operator";
    facts.policy.outlastsRestart = policy.has("sandpiper");
    if (policy["sandpiper"]["has_operator_token"].isTrue() && !facts.isOperator)
        facts.policy.whyLocked = "Changing this service's policy needs its operator's token.";
    facts.capacity.perTenant = policy["max_sessions_per_tenant"].integer();
    facts.capacity.hibernateAfter = facts.duration("evict_idle_after");
    facts.capacity.workspaceLife = facts.duration("workspace_ttl");
    if (policy["work_dir"].text().starts_with('/'))
        facts.workDir = path::resolve("/", policy["work_dir"].text());
    facts.nativeReads = policy["native_files"].isTrue() && facts.hasSessionRoute("files/read");
    facts.nativeWrites = policy["native_writes"].isTrue() && facts.hasSessionRoute("files/write");
    return facts;
}

bool ServerInfo::hasSessionRoute(const std::string &name) const
{
    return routes.contains("/sessions/{session_id}/" + name);
}

bool ServerInfo::hasWorkspaceRoute(const std::string &name) const
{
    return routes.contains("/workspaces/{session_id}/" + name);
}

std::optional<Milliseconds> ServerInfo::duration(std::string_view setting) const
{
    constexpr double maxLength = 3650 * 86400.0;
    const std::optional<double> seconds = policyNumber(policy.values, setting);
    if (!seconds)
        return std::nullopt;
    return std::chrono::seconds(static_cast<std::int64_t>(std::min(*seconds, maxLength)));
}

std::uint64_t ServerInfo::maxReadBytes() const
{
    // Such an answer is held whole in memory.
    constexpr double maxHeld = 256 * mebibyte;
    return static_cast<std::uint64_t>(
        std::min(policyNumber(policy.values, "max_read_bytes").value_or(8 * mebibyte), maxHeld));
}

} // namespace sandpiper::sandboxd
