#pragma once

#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/onlooker.h"
#include "tests/support/outsider.h"

namespace sandpiper::test {

/// Each test has a namespace, saved as the host "kubernetes".
class ClusterFixture : public QObject
{
    Q_OBJECT

protected:
    [[nodiscard]] RealCluster &cluster() const { return desk->cluster(); }

    [[nodiscard]] static std::string administrator()
    {
        return "client-certificate: " + RealCluster::file("admin.crt")
               + ", client-key: " + RealCluster::file("admin.key");
    }

    [[nodiscard]] static std::string roleInTheManual()
    {
        const std::string manual = readFile(SANDPIPER_RIG "/../../docs/kubernetes.md", mebibyte).value();
        const size_t start = manual.find("\nrules:\n") + 8;
        return manual.substr(start, manual.find("```", start) - start);
    }

    /// Saves that host anew, with a kubeconfig in which its user and its cluster have these keys.
    [[nodiscard]] Result<std::shared_ptr<HostHandle>> logInAs(const std::string &user, std::string place = {})
    {
        if (place.empty())
            place = "server: '" + RealCluster::server() + "'";
        const std::string file = desk->scratch("kube/" + uniqueName());
        writeFile(file, "contexts: [{name: rig, context: {cluster: c, user: u}}]\nusers: [{name: u, user: {" + user
                            + "}}]\nclusters: [{name: c, cluster: {certificate-authority: "
                            + RealCluster::file("ca.crt") + ", " + place + "}}]");
        HostConfig config = desk->fleet().members().back().entry.config;
        config.options["kubeconfig"] = file;
        SP_TRY(desk->fleet().saveHost(config, config.name, {}));
        return desk->fleet().host(config.name);
    }

    std::unique_ptr<Desk> desk;

private Q_SLOTS:
    void init()
    {
        desk = std::make_unique<Desk>();
        SP_SKIP_IF(desk->addHost("kubernetes"));
    }

    void cleanup() { desk.reset(); }
};

} // namespace sandpiper::test
