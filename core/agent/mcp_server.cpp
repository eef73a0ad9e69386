#include "core/agent/mcp_server.h"

#include "core/agent/agent_tools.h"
#include "core/base/system/descriptor.h"
#include "core/base/text.h"
#include "core/base/threads/workers.h"

#include <algorithm>

namespace sandpiper {
namespace {

constexpr size_t maxMessageLength = 32 * mebibyte;
constexpr int maxCallsAtOnce = 16;
constexpr size_t maxCallsTaken = 256;

/// Oldest first.
constexpr std::array protocolVersions = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"};

enum RpcError { NotJson = -32700, NotARequest = -32600, NoSuchMethod = -32601, BadParameters = -32602 };

class McpServer
{
public:
    McpServer(AgentPlace place, Guard &guard, int output, const Call &call)
        : m_tools(std::move(place), guard)
        , m_output(output)
        , m_call(call)
    {}

    Result<void> serve(int input)
    {
        Result<void> outcome = readMessages(input);
        // A script that has sent its last line still wants the answers. A client that has gone cannot take them.
        for (pollfd reader{m_output, 0, 0}; outcome && m_call.check() && isBusy() && poll(&reader, 1, 20) == 0;)
            continue;
        const std::scoped_lock lock(m_mutex);
        for (auto &[id, stop] : m_underWay)
            stop.request_stop();
        return outcome;
    }

private:
    bool isBusy()
    {
        const std::scoped_lock lock(m_mutex);
        return !m_underWay.empty();
    }

    Result<void> readMessages(int input)
    {
        std::string line;
        bool isTooLong = false;
        std::array<char, 64 * kibibyte> buffer;
        while (true) {
            const Result<size_t> count = readSome(input, buffer, m_call.within(1s));
            announceNewTools();
            if (failedWith(count, ErrorKind::TimedOut))
                continue;
            const bool hasEnded = SP_TRY(count) == 0;
            for (const char c : hasEnded ? std::string_view("\n") : std::string_view(buffer.data(), *count)) {
                isTooLong = isTooLong || line.size() == maxMessageLength;
                if (c != '\n' && !isTooLong)
                    line += c;
                if (c != '\n')
                    continue;
                if (std::exchange(isTooLong, false))
                    sendError({}, NotARequest, "A message can be at most " + formatSize(maxMessageLength) + ".");
                else if (!trimmed(line).empty())
                    take(line);
                line.clear();
            }
            if (hasEnded)
                return {};
        }
    }

    void take(const std::string &line)
    {
        Result<Json> message = parseJson(line);
        if (!message)
            return sendError({}, NotJson, "The message is not valid JSON: " + message.error().detail);
        if (!message->is_object())
            return sendError({}, NotARequest, "A message must be one JSON object.");
        const std::string method = JsonView(*message)["method"].text();
        const Json id = message->value("id", Json());
        Json parameters = std::move((*message)["params"]);
        if (!parameters.is_object())
            parameters = Json::object();

        if (method == "notifications/cancelled")
            return cancel(parameters["requestId"]);
        // Other notifications, and answers, ask for nothing.
        if (id.is_null() || method.empty())
            return;
        if (method == "initialize")
            return sendResult(id, greeting(JsonView(parameters)["protocolVersion"].text()));
        if (method == "ping")
            return sendResult(id, Json::object());
        if (method == "tools/list")
            return sendResult(id, {{"tools", m_offered.emplace(m_tools.offered())}});
        if (method == "tools/call")
            return startCall(id, std::move(parameters));
        sendError(id, NoSuchMethod, "There is no method “" + printable(method) + "”.");
    }

    Json greeting(const std::string &wanted) const
    {
        const bool isKnown = std::ranges::count(protocolVersions, wanted) > 0;
        return {{"protocolVersion", isKnown ? wanted : protocolVersions.back()},
                {"capabilities", {{"tools", {{"listChanged", true}}}}},
                {"serverInfo", {{"name", "sandpiper"}, {"version", SANDPIPER_VERSION}}},
                {"instructions", m_tools.instructions()}};
    }

    void startCall(const Json &id, Json parameters)
    {
        const std::string name = JsonView(parameters)["name"].text();
        if (!AgentTools::knows(name))
            return sendError(id, BadParameters, "There is no tool “" + printable(name) + "”.");
        std::unique_lock lock(m_mutex);
        if (m_underWay.size() == maxCallsTaken || m_underWay.contains(id)) {
            lock.unlock();
            return sendError(id, NotARequest,
                             "That id is in use, or " + counted(maxCallsTaken, "call") + " are under way.");
        }
        const Call call{.stop = m_underWay[id].get_token()};
        m_workers.post({}, [this, id, name, call, arguments = std::move(parameters["arguments"])] {
            const Json result = call.check() ? m_tools.use(name, arguments, call) : Json();
            if (call.check())
                sendResult(id, result);
            const std::scoped_lock ending(m_mutex);
            m_underWay.erase(id);
        });
    }

    void cancel(const Json &id)
    {
        const std::scoped_lock lock(m_mutex);
        if (const auto found = m_underWay.find(id); found != m_underWay.end())
            found->second.request_stop();
    }

    void announceNewTools()
    {
        if (!m_offered || *m_offered == m_tools.offered())
            return;
        m_offered.reset();
        send({{"method", "notifications/tools/list_changed"}});
    }

    void sendResult(const Json &id, const Json &result) { send({{"id", id}, {"result", result}}); }

    void sendError(const Json &id, RpcError code, const std::string &message)
    {
        send({{"id", id}, {"error", {{"code", code}, {"message", message}}}});
    }

    void send(Json message)
    {
        message["jsonrpc"] = "2.0";
        const std::scoped_lock lock(m_writing);
        ignoreFailure(writeAll(m_output, toJsonText(message) + "\n", m_call));
    }

    AgentTools m_tools;
    int m_output;
    const Call &m_call;
    std::optional<Json> m_offered; ///< What the client was last told, unless it knows that to be out of date.
    std::mutex m_writing;
    std::mutex m_mutex;
    std::map<Json, std::stop_source> m_underWay;
    Workers m_workers{{.perLane = maxCallsAtOnce}};
};

} // namespace

Result<void> serveTools(AgentPlace place, Guard &guard, int input, int output, const Call &call)
{
    return McpServer(std::move(place), guard, output, call).serve(input);
}

} // namespace sandpiper
