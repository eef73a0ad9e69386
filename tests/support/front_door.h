#pragma once

#include "core/base/system/descriptor.h"

#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace sandpiper::test {

struct Listener
{
    Descriptor socket;
    int port = 0;
};

/// With no port, on one that is free.
[[nodiscard]] Listener listenOnLoopback(int port = 0);

/// An HTTP proxy in front of a real service, forward and reverse alike. It keeps what was asked, and can answer in the
/// service's place for the faults that the service cannot be made to have.
class FrontDoor
{
public:
    /// Only paths under `prefix` are passed on, without it.
    explicit FrontDoor(int servicePort, std::string prefix = {});

    [[nodiscard]] int port() const { return m_listener.port; }
    [[nodiscard]] std::string url() const;

    /// Requests whose first line has `part` in it get this raw answer. With an empty one they get none.
    void answer(const std::string &part, const std::string &raw);
    void passEverything();
    [[nodiscard]] static std::string reply(int status, const std::string &body, const std::string &headers = {});

    /// Whole requests so far that have `part` in them.
    [[nodiscard]] std::vector<std::string> requests(const std::string &part = {}) const;
    void forgetRequests();

private:
    void serve(const Descriptor &client, const Call &call);

    int m_servicePort;
    std::string m_prefix;
    Listener m_listener;
    mutable std::mutex m_mutex;
    std::map<std::string, std::string> m_answers;
    std::vector<std::string> m_requests;
    std::jthread m_thread;
};

} // namespace sandpiper::test
