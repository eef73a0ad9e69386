#pragma once

#include "core/base/system/child_process.h"
#include "core/model/alert.h"
#include "core/model/approval.h"

#include <set>

namespace sandpiper {

/// Shows the recorder's alerts and the calls that wait for approval on the desktop. The core has no Qt, so a helper
/// does the showing. Only one thread may use it at a time.
class DesktopNotifier
{
public:
    explicit DesktopNotifier(Environment environment);

    void announce(const std::vector<Alert> &news);
    /// Keeps one notification up for as long as any call waits, and renews it for each new one.
    void follow(const std::vector<Approval> &waiting);

private:
    void send(const std::vector<std::string> &fields);

    Environment m_environment;
    std::optional<ChildProcess> m_helper;
    Descriptor m_input;
    std::set<std::string> m_announced;
};

} // namespace sandpiper
