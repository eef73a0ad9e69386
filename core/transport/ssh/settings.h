#pragma once

#include "core/base/call.h"
#include "core/base/system/environment.h"
#include "core/transport/ssh/address.h"

#include <vector>

namespace sandpiper::ssh {

using Variables = std::vector<std::pair<std::string, std::string>>;

/// How ssh would reach one machine, in the words of `ssh -G`. Keywords are in lower case.
class Settings
{
public:
    Settings(Address address, std::string_view dump);

    [[nodiscard]] const Address &address() const { return m_address; }

    /// Empty if it is not set, or is "none".
    [[nodiscard]] std::string value(const std::string &keyword) const;
    [[nodiscard]] std::vector<std::string> values(const std::string &keyword) const;
    [[nodiscard]] bool isOn(const std::string &keyword) const;

    /// `otherwise` also stands in for zero.
    [[nodiscard]] int number(const std::string &keyword, int otherwise) const;

    /// For a keyword whose value is several paths.
    [[nodiscard]] std::vector<std::string> files(const std::string &keyword) const;

    [[nodiscard]] std::string hostName() const { return value("hostname"); }
    [[nodiscard]] std::string user() const { return value("user"); }
    [[nodiscard]] int port() const { return number("port", 22); }

    /// "user@name:port", with every part filled in.
    [[nodiscard]] std::string destination() const;

    /// The socket of the user's agent. Empty if there is none, or it must not be used.
    [[nodiscard]] std::string agentSocket(const Environment &environment) const;

    /// Those of SetEnv, and those of ours that SendEnv names.
    [[nodiscard]] Variables variablesToSend(const Environment &environment) const;

    [[nodiscard]] Milliseconds connectTimeout() const;
    [[nodiscard]] std::chrono::seconds keepAliveInterval() const;
    [[nodiscard]] int keepAlivesMissed() const;

    /// With the usual %-tokens filled in. Any other is Unsupported.
    [[nodiscard]] Result<std::string> withTokens(std::string_view text) const;

    /// Also fills in a leading "~". An environment variable is Unsupported.
    [[nodiscard]] Result<std::string> asPath(const std::string &text) const;

    /// Unsupported, with the reason, if it asks for something that only the system's ssh does.
    [[nodiscard]] Result<void> checkForLibrary() const;

private:
    Address m_address;
    std::multimap<std::string, std::string> m_values;
};

/// The jump hosts in order, and then the machine itself.
using Route = std::vector<Settings>;

[[nodiscard]] Result<Route> resolveRoute(const Address &address, const Environment &environment, const Call &call);

/// One of OpenSSH's programs.
[[nodiscard]] Result<std::string> findTool(const std::string &name, const Environment &environment);

/// ssh with `options`, and the arguments that make it go to `address`.
[[nodiscard]] Result<std::vector<std::string>> sshCommand(const Address &address, std::vector<std::string> options,
                                                          const Environment &environment);

/// What "~" means to ssh: the account's home, whatever HOME says.
[[nodiscard]] std::string accountHome();

} // namespace sandpiper::ssh
