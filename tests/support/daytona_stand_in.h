#pragma once

#include "core/base/formats/json.h"
#include "core/model/hosts/host_config.h"

#include <QProcess>
#include <QTemporaryDir>

namespace sandpiper::test {

/// tests/rig/daytona/stand_in.py, for one test. Its key is `serviceToken`.
class DaytonaStandIn
{
public:
    DaytonaStandIn();
    ~DaytonaStandIn();

    /// Besides the need for built-in sandboxes.
    [[nodiscard]] static std::string whyUnavailable();

    [[nodiscard]] int port() const { return m_port; }
    [[nodiscard]] std::string url() const;
    [[nodiscard]] HostConfig host(const std::string &name) const;

    /// As another client would. Null if there is no answer.
    Json ask(const std::string &method, const std::string &target, const Json &body = {}) const;

    /// Adds sandboxes that are only listed, each with these facts over the usual ones.
    void plant(const Json &sandboxes) const { ask("POST", "/rig/plant", sandboxes); }

    /// "METHOD TARGET" on a line each, since the last call.
    std::string takeRequests() const;

    /// Straight through the toolbox.
    std::string run(const std::string &id, const std::string &script) const;

private:
    QTemporaryDir m_folder;
    QProcess m_process;
    int m_port = 0;
};

} // namespace sandpiper::test
