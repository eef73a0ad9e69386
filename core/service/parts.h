#pragma once

#include "core/agent/guard.h"
#include "core/service/usage_meter.h"

namespace sandpiper::service {

/// Holds the parts of a running service, for its routes and its maintenance. Each part may use those before it.
struct Parts
{
    Parts(Settings given, std::unique_ptr<StateStore> state, std::shared_ptr<HostHandle> host, StoredRuleset rules,
          ApprovalBox approvals, Milliseconds approvalTimeout, std::stop_token stop)
        : settings(std::move(given))
        , stopping(std::move(stop))
        , store(std::move(state))
        , policy(settings, *store)
        , sandboxes(std::move(host), settings, policy, store->instance())
        , pool(settings, policy, *store, sandboxes, feed)
        , meter(sandboxes.host())
        , guard(std::move(rules), std::move(approvals), approvalTimeout, [this] { feed.publishChange("approvals"); })
    {}

    const Settings settings;
    std::stop_token stopping;
    std::unique_ptr<StateStore> store;
    EventFeed feed;
    ServedPolicy policy;
    Sandboxes sandboxes;
    SessionPool pool;
    UsageMeter meter;
    Guard guard;
};

} // namespace sandpiper::service
