#include "core/transport/ssh/settings.h"

#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <fnmatch.h>
#include <pwd.h>
#include <unistd.h>

namespace sandpiper::ssh {
namespace {

constexpr size_t maxJumps = 8;

struct Account
{
    std::string name;
    std::string home;
};

Account ourAccount()
{
    passwd entry{};
    passwd *found = nullptr;
    std::array<char, 16384> room;
    getpwuid_r(getuid(), &entry, room.data(), room.size(), &found);
    return found ? Account{entry.pw_name, entry.pw_dir} : Account();
}

Failure onlySystemSshKnows(const std::string &what)
{
    return fail(ErrorKind::Unsupported, "Its configuration uses " + printable(what) + ".");
}

/// `jumps` replaces the ProxyJump of the configuration, as it does for the later hosts of a chain.
Result<Settings> askSsh(const Address &address, const std::string &jumps, const Environment &environment,
                        const Call &call)
{
    std::vector<std::string> options = {"-G", "-T"};
    if (!jumps.empty())
        options.insert(options.end(), {"-J", jumps});
    const std::vector<std::string> command = SP_TRY(sshCommand(address, options, environment));
    const ProgramOutput said = SP_TRY(runForOutput(command, {}, environment, call));
    if (said.exitCode != 0)
        return fail(ErrorKind::Invalid, "The SSH configuration cannot be used.",
                    printable(trimmed(replacedAll(replacedAll(said.errors, "\r", ""), "\n", " "))),
                    "Fix it so that “ssh -G " + address.host + "” accepts it.");
    return Settings(address, said.output);
}

} // namespace

Settings::Settings(Address address, std::string_view dump)
    : m_address(std::move(address))
{
    for (const std::string &line : split(dump, '\n')) {
        if (const size_t space = line.find(' '); space != std::string::npos)
            m_values.emplace(lowercase(line.substr(0, space)), line.substr(space + 1));
    }
}

std::string Settings::value(const std::string &keyword) const
{
    const std::vector<std::string> all = values(keyword);
    return all.empty() ? std::string() : all.front();
}

std::vector<std::string> Settings::values(const std::string &keyword) const
{
    std::vector<std::string> all;
    for (auto [entry, end] = m_values.equal_range(keyword); entry != end; ++entry) {
        if (entry->second != "none")
            all.push_back(entry->second);
    }
    return all;
}

bool Settings::isOn(const std::string &keyword) const
{
    const std::string setting = value(keyword);
    return !setting.empty() && setting != "no" && setting != "false";
}

int Settings::number(const std::string &keyword, int otherwise) const
{
    const int given = parseInteger<int>(value(keyword)).value_or(0);
    return given > 0 ? given : otherwise;
}

std::vector<std::string> Settings::files(const std::string &keyword) const
{
    // ssh prints them unquoted, so a space ends a path only where the next one plainly begins.
    std::vector<std::string> paths;
    for (const std::string &word : split(value(keyword), ' ')) {
        const bool isByItself =
            paths.empty() || word.starts_with('/') || word.starts_with("~/")
            || (!fileExists(paths.back() + " " + word) && (fileExists(word) || fileExists(paths.back())));
        if (isByItself)
            paths.push_back(word.starts_with("~/") ? accountHome() + word.substr(1) : word);
        else
            paths.back() += " " + word;
    }
    return paths;
}

std::string Settings::destination() const
{
    return printable(Address{hostName(), user(), port()}.text());
}

std::string Settings::agentSocket(const Environment &environment) const
{
    const std::string chosen = value("identityagent");
    if (!m_values.contains("identityagent") || chosen == "SSH_AUTH_SOCK")
        return environment.get("SSH_AUTH_SOCK");
    return chosen.starts_with('$') ? environment.get(chosen.substr(1)) : chosen;
}

Variables Settings::variablesToSend(const Environment &environment) const
{
    const std::vector<std::string> patterns = values("sendenv");
    Variables variables;
    for (const auto &variable : environment.variables()) {
        const auto fits = [&](const std::string &pattern) {
            return fnmatch(pattern.c_str(), variable.first.c_str(), 0) == 0;
        };
        if (std::ranges::any_of(patterns, fits))
            variables.emplace_back(variable);
    }
    for (const std::string &assignment : values("setenv")) {
        const size_t equals = assignment.find('=');
        variables.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
    return variables;
}

Milliseconds Settings::connectTimeout() const
{
    return std::chrono::seconds(number("connecttimeout", 15));
}

std::chrono::seconds Settings::keepAliveInterval() const
{
    return std::chrono::seconds(number("serveraliveinterval", 5));
}

int Settings::keepAlivesMissed() const
{
    return number("serveralivecountmax", 3);
}

Result<std::string> Settings::withTokens(std::string_view text) const
{
    const Account account = ourAccount();
    const std::string alias = value("hostkeyalias");
    const std::map<std::string_view, std::string> tokens = {{"%%", "%"},
                                                            {"%d", account.home},
                                                            {"%h", hostName()},
                                                            {"%k", alias.empty() ? m_address.host : alias},
                                                            {"%n", m_address.host},
                                                            {"%p", std::to_string(port())},
                                                            {"%r", user()},
                                                            {"%u", account.name}};

    std::string filled;
    for (size_t mark = text.find('%'); mark != std::string_view::npos; mark = text.find('%')) {
        const auto token = tokens.find(text.substr(mark, 2));
        if (token == tokens.end())
            return onlySystemSshKnows("the token " + std::string(text.substr(mark, 2)));
        filled.append(text.substr(0, mark)).append(token->second);
        text.remove_prefix(mark + 2);
    }
    return filled.append(text);
}

Result<std::string> Settings::asPath(const std::string &text) const
{
    if (contains(text, "${") || (text.starts_with('~') && !text.starts_with("~/")))
        return onlySystemSshKnows("the path " + text);
    return withTokens(text.starts_with('~') ? "%d" + text.substr(1) : text);
}

Result<void> Settings::checkForLibrary() const
{
    for (const char *keyword : {"BindAddress", "BindInterface", "CertificateFile", "CheckHostIP", "GSSAPIKeyExchange",
                                "HostbasedAuthentication", "KnownHostsCommand", "NoHostAuthenticationForLocalhost",
                                "PKCS11Provider", "ProxyUseFdpass", "RevokedHostKeys", "VerifyHostKeyDNS"}) {
        if (isOn(lowercase(keyword)))
            return onlySystemSshKnows(keyword);
    }
    for (const std::string &file : values("identityfile"))
        SP_TRY(asPath(file));
    return withTokens(value("proxycommand")).map([](const std::string &) {});
}

Result<Route> resolveRoute(const Address &address, const Environment &environment, const Call &call)
{
    Route route = {SP_TRY(askSsh(address, {}, environment, call))};
    while (route.front().isOn("proxyjump")) {
        if (route.size() > maxJumps)
            return fail(ErrorKind::Invalid, "The route to " + address.host + " has more than 8 jump hosts.", {},
                        "Look for a ProxyJump that also applies to its own jump host.");
        std::vector<std::string> jumps = split(route.front().value("proxyjump"), ',');
        const std::string_view scheme = "ssh://";
        Address jump = SP_TRY(parseAddress(jumps.back().substr(jumps.back().starts_with(scheme) ? scheme.size() : 0)));
        jump.configFile = address.configFile;
        jumps.pop_back();
        Settings settings = SP_TRY(askSsh(jump, joined(jumps, ","), environment, call));
        route.insert(route.begin(), std::move(settings));
    }
    return route;
}

Result<std::string> findTool(const std::string &name, const Environment &environment)
{
    if (std::optional<std::string> program = environment.findProgram(name))
        return *program;
    return fail(ErrorKind::NotFound, "OpenSSH's program " + name + " is not installed.", {},
                "Install the package openssh-client.");
}

Result<std::vector<std::string>> sshCommand(const Address &address, std::vector<std::string> options,
                                            const Environment &environment)
{
    const std::string ssh = SP_TRY(findTool("ssh", environment));
    options.insert(options.begin(), ssh);
    if (!address.configFile.empty())
        options.insert(options.end(), {"-F", address.configFile});
    if (!address.user.empty())
        options.insert(options.end(), {"-l", address.user});
    if (address.port)
        options.insert(options.end(), {"-p", std::to_string(*address.port)});
    options.insert(options.end(), {"--", address.host});
    return options;
}

std::string accountHome()
{
    return ourAccount().home;
}

} // namespace sandpiper::ssh
