#pragma once

#include "tests/support/desk.h"
#include "tests/support/fault_proxy.h"

namespace sandpiper::test {

/// A desk with one real host, which has one session and is reached through a FaultProxy.
class FaultyHost
{
public:
    /// The kinds of Desk that are reached over a network. Each is also the name of its host.
    static constexpr std::array kinds = {"docker", "sandboxd-run", "ssh", "ssh-system", "kubernetes", "daytona"};

    /// Returns why not, if it cannot be had here.
    [[nodiscard]] std::string start(const std::string &kind);

    Desk desk;
    std::optional<FaultProxy> proxy;
    std::shared_ptr<HostHandle> host;
    SessionInfo session;

private:
    [[nodiscard]] Result<void> putProxyBefore(HostConfig config);
};

} // namespace sandpiper::test
