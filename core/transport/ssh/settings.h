#pragma once

#include "core/base/call.h"
#include "core/base/system/environment.h"
#include "core/transport/ssh/address.h"

#include <vector>

namespace sandpiper::ssh {

using Variables = std::vector<std::pair<std::string, std::string>>;

/// Holds the settings with which ssh would reach one machine, as printed by `ssh -G`. Keywords are in lower case.
class Settings
{
public:
    Settings(Address address, std::string_view dump);

    [[nodiscard]] const Address &address() const { return m_address; }

    /// Returns the keyword's value, or an empty string if it is not set or is "none".
    [[nodiscard]] std::string value(const std::string &keyword) const;
    [[nodiscard]] std::vector<std::string> values(const std::string &keyword) const;
    [[nodiscard]] bool isOn(const std::string &keyword) const;

    /// Returns the keyword's value as a number, or `otherwise` if it is missing or zero.
    [[nodiscard]] int number(const std::string &keyword, int otherwise) const;

    /// Returns the paths of a keyword whose value is several paths.
    [[nodiscard]] std::vector<std::string> files(const std::string &keyword) const;

    [[nodiscard]] std::string hostName() const { return value("hostname"); }
    [[nodiscard]] std::string user() const { return value("user"); }
    [[nodiscard]] int port() const { return number("port", 22); }

    /// Returns "user@name:port", with every part filled in.
    [[nodiscard]] std::string destination() const;

    /// Returns the socket of the user's agent. Empty if there is none, or it must not be used.
    [[nodiscard]] std::string agentSocket(const Environment &environment) const;

    /// Returns the variables of SetEnv, and those of our own that SendEnv names.
    [[nodiscard]] Variables variablesToSend(const Environment &environment) const;

    [[nodiscard]] Milliseconds connectTimeout() const;
    [[nodiscard]] std::chrono::seconds keepAliveInterval() const;
    [[nodiscard]] int keepAlivesMissed() const;

    /// Expands the usual %-tokens. Fails as Unsupported on any other token.
    [[nodiscard]] Result<std::string> withTokens(std::string_view text) const;

    /// Expands %-tokens and a leading "~". Fails as Unsupported on an environment variable.
    [[nodiscard]] Result<std::string> asPath(const std::string &text) const;

    /// Fails as Unsupported, with the reason, if the settings need something that only the system's ssh does.
    [[nodiscard]] Result<void> checkForLibrary() const;

private:
    Address m_address;
    std::multimap<std::string, std::string> m_values;
};

/// The jump hosts in order, and then the machine itself.
using Route = std::vector<Settings>;

[[nodiscard]] Result<Route> resolveRoute(const Address &address, const Environment &environment, const Call &call);

/// Finds one of OpenSSH's programs.
[[nodiscard]] Result<std::string> findTool(const std::string &name, const Environment &environment);

/// Returns the ssh command with `options` and the arguments that connect it to `address`.
[[nodiscard]] Result<std::vector<std::string>> sshCommand(const Address &address, std::vector<std::string> options,
                                                          const Environment &environment);

/// Returns what "~" means to ssh: the account's home, whatever HOME says.
[[nodiscard]] std::string accountHome();

} // namespace sandpiper::ssh
