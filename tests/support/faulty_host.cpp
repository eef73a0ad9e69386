#include "tests/support/faulty_host.h"

#include "tests/support/checks.h"
#include "tests/support/outsider.h"

#include <fmt/format.h>

namespace sandpiper::test {

std::string FaultyHost::start(const std::string &kind)
{
    if (std::string missing = desk.addHost(kind); !missing.empty())
        return missing;
    const Result<void> ready = desk.create(kind).and_then([this](const std::shared_ptr<SessionHandle> &made) {
        session = made->info();
        return putProxyBefore(desk.fleet().members().back().entry.config);
    });
    abortUnless(ready);
    return {};
}

Result<void> FaultyHost::putProxyBefore(HostConfig config)
{
    const auto frontFor = [this](const std::string &server) {
        return fmt::format("127.0.0.1:{}", proxy.emplace(server).port());
    };
    const auto onLoopback = [](int port) { return fmt::format("http://127.0.0.1:{}", port); };
    if (config.name == "docker") {
        config.url = "tcp://" + frontFor(engineUrl("docker"));
    } else if (config.name == "daytona") {
        config.url = "daytona+http://" + frontFor(desk.daytona().url()) + "/api";
    } else if (RealService::isKind(config.name)) {
        config.url = "http://" + frontFor(desk.service().url());
    } else if (config.name.starts_with("ssh")) {
        const int port = proxy.emplace(onLoopback(desk.sshd().port())).port();
        desk.sshd().configure(fmt::format("Port {}\nHostKeyAlias [127.0.0.1]:{}", port, desk.sshd().port()));
        // A changed address, so that the connection that is open is not kept.
        config.url = "ssh://root@box";
    } else {
        config.options["kubeconfig"] = desk.scratch("kubeconfig");
        writeFile(config.options["kubeconfig"],
                  "contexts: [{name: rig, context: {cluster: c, user: u}}]\nusers: [{name: u, user: {}}]\n"
                  "clusters: [{name: c, cluster: {server: 'http://cluster.invalid', proxy-url: 'http://"
                      + frontFor(onLoopback(desk.cluster().servePlainly())) + "'}}]");
    }
    SP_TRY(desk.fleet().saveHost(config, config.name, {}));
    host = SP_TRY(desk.fleet().host(config.name));
    return {};
}

} // namespace sandpiper::test
