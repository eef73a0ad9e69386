#pragma once

#include "core/base/system/descriptor.h"

#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace sandpiper::test {

/// An HTTP server on a unix socket, for answers that no engine here can be made to give.
class CannedServer
{
public:
    /// Each request gets the raw answer whose key is part of its first line, the longest key winning; else a 404.
    CannedServer(const std::string &socket, std::map<std::string, std::string> answers);

    [[nodiscard]] static std::string ok(const std::string &body);

    /// Once a request has had `trigger` in its first line, later ones get these answers instead.
    void switchAfter(std::string trigger, std::map<std::string, std::string> answers);

    /// The first line of each request so far.
    [[nodiscard]] std::vector<std::string> requests() const;

private:
    void answer(const Descriptor &connection, const Call &call);

    std::map<std::string, std::string> m_answers;
    Descriptor m_socket;
    mutable std::mutex m_mutex;
    std::vector<std::string> m_requests;
    std::string m_trigger;
    std::map<std::string, std::string> m_laterAnswers;
    std::jthread m_thread;
};

} // namespace sandpiper::test
