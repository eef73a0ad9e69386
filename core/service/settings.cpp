#include "core/service/settings.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/service/served_policy.h"
#include "core/store/tokens.h"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>

namespace sandpiper::service {
namespace {

constexpr std::string_view usualRuntimes =
    "coding=@coding;network_mode=bridge,python=python:3.12-slim,node=node:20-slim";

/// The rest are not set.
const std::map<std::string_view, std::string> usualPolicy = {
    {"max_sessions", "20"},   {"mem_limit", "1g"},       {"cpus", "2"},
    {"pids_limit", "512"},    {"tmpfs_size", "64m"},     {"max_read_bytes", "8m"},
    {"idle_timeout", "1800"}, {"execute_timeout", "300"}};

class Variables
{
public:
    explicit Variables(const Environment &environment)
        : m_all(environment.variables())
    {}

    /// A variable that is set but empty yields an empty string, not `usual`.
    [[nodiscard]] std::string text(std::string_view key, std::string_view usual = {}) const
    {
        const auto found = m_all.find(nameFor(key));
        return std::string(found == m_all.end() ? usual : trimmed(found->second));
    }

    [[nodiscard]] Result<int> number(std::string_view key, int usual, int minimum, int maximum) const
    {
        const std::optional<int> value = parseInteger<int>(text(key, std::to_string(usual)));
        if (value < minimum || value > maximum)
            return refuse(key, fmt::format("It must be a whole number from {} to {}.", minimum, maximum));
        return *value;
    }

    [[nodiscard]] Result<bool> flag(std::string_view key, bool usual) const
    {
        const std::string value = lowercase(text(key, usual ? "1" : "0"));
        if (value == "1" || value == "true" || value == "yes" || value == "on")
            return true;
        if (value == "0" || value == "false" || value == "no" || value == "off")
            return false;
        return refuse(key, "It must be true or false.");
    }

    [[nodiscard]] static Failure refuse(std::string_view key, const std::string &why)
    {
        return fail(ErrorKind::Invalid, nameFor(key) + " cannot be used. " + why);
    }

    [[nodiscard]] static std::string nameFor(std::string_view key)
    {
        std::string name = "SANDBOXD_";
        std::ranges::transform(key, std::back_inserter(name), [](unsigned char c) { return std::toupper(c); });
        return name;
    }

private:
    const std::map<std::string, std::string> &m_all;
};

Result<void> addTokens(const Variables &given, Settings &settings)
{
    if (given.text("token").empty())
        return fail(ErrorKind::Invalid, "SANDBOXD_TOKEN is not set.", {},
                    "Whoever has it can run commands here, so make it long and random: openssl rand -hex 32");
    settings.token = SP_TRY(Tokens::checked(given.text("token"), "SANDBOXD_TOKEN"));
    if (!given.text("operator_token").empty())
        settings.operatorToken = SP_TRY(Tokens::checked(given.text("operator_token"), "SANDBOXD_OPERATOR_TOKEN"));
    if (settings.operatorToken == settings.token)
        return Variables::refuse("operator_token",
                                 "It must differ from SANDBOXD_TOKEN, which is given to the programs that run agents.");
    return {};
}

Result<void> addPolicy(const Variables &given, Settings &settings)
{
    for (const PolicyField &field : policyFields()) {
        const std::string text =
            given.text(field.name, usualPolicy.contains(field.name) ? usualPolicy.at(field.name) : "");
        if (field.kind == PolicyKind::RuntimeAlias && text.empty())
            continue;
        const Result<PolicyValue> value = settingFromText({&field}, text);
        if (!value)
            return Variables::refuse(field.name, value.error().text());
        settings.policy[std::string(field.name)] = *value;
    }
    const std::optional<double> open = policyNumber(settings.policy, "max_open_sessions");
    if (open && open < policyNumber(settings.policy, "max_sessions"))
        return Variables::refuse("max_open_sessions", "It must be at least SANDBOXD_MAX_SESSIONS.");
    return checkPolicy(settings.policy, settings);
}

Result<void> addPlaces(const Variables &given, Settings &settings)
{
    const std::string workDir = given.text("work_dir", settings.workDir);
    settings.workDir = path::resolve("/", workDir);
    if (!workDir.starts_with('/') || settings.workDir == "/")
        return Variables::refuse("work_dir", "It must be the full path of a folder other than /.");
    settings.workspaceRoot = given.text("workspace_root");
    settings.overridesFile = given.text("policy_overrides");
    settings.network = given.text("network_mode", settings.network);
    settings.ociRuntime = given.text("oci_runtime");
    settings.host = given.text("host", settings.host);
    if (settings.host.empty())
        return Variables::refuse("host", "It is empty. To listen on every address, write 0.0.0.0.");
    return {};
}

} // namespace

Result<Settings> Settings::from(const Environment &environment, const RuntimeStore &known)
{
    const Variables given(environment);
    Settings settings;
    SP_TRY(addTokens(given, settings));
    SP_TRY(addPlaces(given, settings));
    settings.port = SP_TRY(given.number("port", settings.port, 0, UINT16_MAX));
    if (!given.text("sandbox_uid").empty())
        settings.sandboxUser = SP_TRY(given.number("sandbox_uid", 0, 0, INT32_MAX));
    settings.keepsContainers = SP_TRY(given.flag("persist_containers", settings.keepsContainers));
    settings.prewarms = SP_TRY(given.flag("prewarm", settings.prewarms));
    settings.hasNativeFiles = SP_TRY(given.flag("native_files", settings.hasNativeFiles));
    settings.wantsDashboard = SP_TRY(given.flag("ui_enabled", settings.wantsDashboard));
    settings.sweepInterval = 1s * SP_TRY(given.number("cleanup_interval", settings.sweepInterval / 1s, 1, INT32_MAX));
    settings.workers = SP_TRY(given.number("max_workers", settings.workers, 1, 4096));
    settings.runningCommands = SP_TRY(given.number("max_running_commands", settings.runningCommands, 1, 4096));
    if (const Result<void> added = addRuntimes(given.text("runtimes", usualRuntimes), known, settings); !added)
        return Variables::refuse("runtimes", added.error().text());
    SP_TRY(addPolicy(given, settings));
    return settings;
}

bool Settings::writesNatively() const
{
    return readsNatively() && (!sandboxUser || geteuid() == 0 || std::cmp_equal(*sandboxUser, geteuid()));
}

} // namespace sandpiper::service
