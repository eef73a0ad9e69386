#pragma once

#include "core/base/result.h"

#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>

#include <map>

namespace sandpiper::test {

/// The token of every RealService, and the variable in which a Desk has it.
inline const std::string serviceToken = "token-of-the-test-service";
inline const std::string serviceTokenVariable = "TEST_SERVICE_TOKEN";

/// A real sandboxd on the rig's Docker Engine, for one test. Its runtimes are "box", the default, and "small", which
/// has 64 MiB of its own. It keeps workspaces.
class RealService
{
public:
    /// By the name of the variable after "SANDBOXD_". An empty value unsets it.
    using Settings = std::map<std::string, std::string>;

    /// `kind` is "sandboxd-exec", "sandboxd-between" or "sandboxd-run".
    RealService(const std::string &kind, const Settings &settings);
    ~RealService();

    [[nodiscard]] static bool isKind(const std::string &kind) { return kind.starts_with("sandboxd"); }
    [[nodiscard]] static std::string whyUnavailable();

    [[nodiscard]] int port() const { return m_port; }
    [[nodiscard]] std::string url() const;
    [[nodiscard]] std::string workspace(const std::string &session) const;

    /// On the same port, and only once it answers.
    void start();
    void stop();

    // These go straight to the service, as another of its clients would. A status that is no success gives nothing.
    QJsonObject ask(const std::string &method, const std::string &target, const std::string &body = {});

    /// Gives the session's token.
    std::string open(const std::string &session, const std::string &tenant = {});
    QJsonObject run(const std::string &session, const std::string &script);
    [[nodiscard]] std::string stateOf(const std::string &session);
    [[nodiscard]] double lastActivityOf(const std::string &session);

    /// Has the release's own Python client open a session, write plan.md and run the commands.
    [[nodiscard]] Result<void> playAgent(const std::string &session, const std::string &tenant,
                                         const QStringList &commands);

private:
    bool m_speaksExec;
    int m_port;
    QTemporaryDir m_folder;
    QProcess m_process;
};

} // namespace sandpiper::test
