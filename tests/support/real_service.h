#pragma once

#include "core/base/call.h"

#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>

#include <map>

namespace sandpiper::test {

/// The token of every RealService, and the variable in which a Desk has it.
inline const std::string serviceToken = "token-of-the-test-service";
inline const std::string serviceTokenVariable = "TEST_SERVICE_TOKEN";

/// The same for a service that is given one for its operator.
inline const std::string operatorToken = "token-of-the-operator";
inline const std::string operatorTokenVariable = "TEST_OPERATOR_TOKEN";

/// A real sandboxd on the rig's Docker Engine, for one test. Its runtimes are "box", the default, and "small", which
/// has 64 MiB of its own. It keeps workspaces.
class RealService
{
public:
    /// By the name of the variable after "SANDBOXD_". An empty value unsets it.
    using Settings = std::map<std::string, std::string>;

    /// The setting that holds more flags for `sandpiperctl serve`.
    static constexpr const char *flags = "(flags)";

    /// `kind` is "sandboxd-exec", "sandboxd-between" or "sandboxd-run" for a release from PyPI. "sandboxd-own" is
    /// `sandpiperctl serve`, and "sandboxd-own-local" the same on built-in sandboxes.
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
    void kill();

    /// For its next start.
    void set(const std::string &name, const std::string &value);
    [[nodiscard]] qint64 processId() const { return m_process.processId(); }

    /// The SANDPIPER_HOME of our own service.
    [[nodiscard]] std::string home() const;

    struct Reply
    {
        int status = 0; ///< Zero if none came.
        std::string body;
    };
    Reply send(const std::string &method, const std::string &target, const std::string &body = {},
               const std::string &token = serviceToken, const Call &call = {}) const;

    // These go straight to the service, as another of its clients would. A status that is no success gives nothing.
    QJsonObject ask(const std::string &method, const std::string &target, const std::string &body = {});

    /// Gives the session's token.
    std::string open(const std::string &session, const std::string &tenant = {});
    QJsonObject run(const std::string &session, const std::string &script);
    [[nodiscard]] std::string stateOf(const std::string &session);
    [[nodiscard]] double lastActivityOf(const std::string &session);

    /// Runs a release's Python with SANDBOXD_URL and SANDBOXD_TOKEN set, and gives its output.
    [[nodiscard]] Result<std::string> runClient(const QString &release, const QStringList &arguments);

    /// Has the release's own Python client open a session, write plan.md and run the commands.
    [[nodiscard]] Result<void> playAgent(const std::string &session, const std::string &tenant,
                                         const QStringList &commands);

private:
    bool m_speaksExec;
    bool m_isOurs;
    QString m_release;
    int m_port;
    QTemporaryDir m_folder;
    QProcess m_process;
};

} // namespace sandpiper::test
