#pragma once

#include "core/model/hosts/host_config.h"

#include <QProcess>

namespace sandpiper::test {

/// A namespace of its own in the rig's cluster, with volumes for three claims. What is done here goes through kubectl.
class RealCluster
{
public:
    RealCluster();
    ~RealCluster();

    [[nodiscard]] static std::string whyUnavailable();

    /// One of the rig's files: "kubeconfig", "ca.crt", "admin.crt", "admin.key".
    [[nodiscard]] static std::string file(const std::string &name);
    [[nodiscard]] static std::string server();

    [[nodiscard]] const std::string &space() const { return m_space; }

    /// For its administrator, with no claims.
    [[nodiscard]] HostConfig host(const std::string &name) const;

    /// `arguments` are split at blanks.
    [[nodiscard]] Result<std::string> kubectl(const std::string &arguments, const std::string &input = {}) const;

    /// Takes YAML.
    [[nodiscard]] Result<void> apply(const std::string &objects) const;

    /// A pod of the test image. The others are more keys, in YAML's flow style.
    [[nodiscard]] Result<void> addPod(const std::string &name, const std::string &labels = {},
                                      const std::string &inContainer = {}, const std::string &inSpec = {}) const;

    /// Agents' pods that are never scheduled, named idle-NUMBER.
    [[nodiscard]] Result<void> addIdlePods(int first, int count) const;
    [[nodiscard]] Result<void> replaceIdlePods(int firstOld, int firstNew, int count) const;

    /// Gives a port on loopback where its administrator's requests need no TLS or log-in.
    [[nodiscard]] int servePlainly();

    /// Runs the stand-in for agent-sandbox's controller in this namespace.
    void startSandboxController();
    /// A Sandbox of the test image, with a volume at /data. `inSpec` is more keys.
    [[nodiscard]] Result<void> addSandbox(const std::string &name, const std::string &inSpec = {}) const;

    /// Makes a service account with a Role of these rules, and gives its token.
    [[nodiscard]] Result<std::string> tokenFor(const std::string &account, const std::string &rules) const;

private:
    std::string m_space;
    QProcess m_plainServer;
    QProcess m_controller;
};

/// Another API server for the rig's cluster, which a test may kill.
class SecondApiServer
{
public:
    SecondApiServer();
    ~SecondApiServer();

    [[nodiscard]] std::string url() const;
    void start();
    void kill();

private:
    int m_port;
    QProcess m_process;
};

} // namespace sandpiper::test
