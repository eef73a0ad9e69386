#include "core/agent/mcp_server.h"

#include "core/agent/agent_tools.h"
#include "core/base/system/descriptor.h"
#include "core/base/text.h"
#include "core/base/threads/workers.h"

#include <algorithm>
#include <set>

namespace sandpiper {
namespace {

constexpr size_t maxMessageLength = 32 * mebibyte;
constexpr int maxCallsAtOnce = 16;
constexpr size_t maxCallsTaken = 256;

/// A client that resets its clock on progress then waits for as long as a command or an approval takes.
constexpr Milliseconds progressInterval = 5s;

/// This revision has no handshake: each request names it.
constexpr const char *statelessVersion = "2026-07-28";
const std::string metaPrefix = "io.modelcontextprotocol/";

/// Oldest first.
constexpr std::array protocolVersions = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"};

enum RpcError {
    NotJson = -32700,
    NotARequest = -32600,
    NoSuchMethod = -32601,
    BadParameters = -32602,
    UnknownVersion = -32022
};

struct RpcRequest
{
    Json id;
    bool isStateless = false;
    std::shared_ptr<Json> batch; ///< Collects the answers to a batch, and sends them when it is let go of.
};

struct CallUnderWay
{
    std::stop_source stop;
    Json progressToken;
    Deadline began = Deadline::clock::now();
    Deadline lastReport = began;
};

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
            reportProgress();
        const std::scoped_lock lock(m_mutex);
        for (auto &[id, call] : m_underWay)
            call.stop.request_stop();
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
            reportProgress();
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
        if (!message->is_array() || message->empty())
            return take(std::move(*message), nullptr);
        const std::shared_ptr<Json> batch(new Json(Json::array()), [this](const Json *collected) {
            const std::unique_ptr<const Json> answers(collected);
            if (!answers->empty())
                writeLine(*answers);
        });
        for (Json &one : *message)
            take(std::move(one), batch);
    }

    void take(Json message, const std::shared_ptr<Json> &batch)
    {
        if (!message.is_object())
            return sendError({.batch = batch}, NotARequest, "A message must be one JSON object.");
        const std::string method = JsonView(message)["method"].text();
        Json parameters = std::move(message["params"]);
        if (!parameters.is_object())
            parameters = Json::object();
        const std::string version = JsonView(parameters)["_meta"][metaPrefix + "protocolVersion"].text();
        const RpcRequest request{message.value("id", Json()),
                                 version == statelessVersion || method == "server/discover", batch};

        if (method == "notifications/cancelled")
            return cancel(parameters["requestId"]);
        // Other notifications, and answers, ask for nothing.
        if (request.id.is_null() || method.empty())
            return;
        if (!version.empty() && std::ranges::count(allVersions(), version) == 0)
            return sendError(request, UnknownVersion, "This version of the protocol is not supported.",
                             {{"supported", allVersions()}, {"requested", version}});
        if (method == "initialize")
            return sendResult(request, greeting(JsonView(parameters)["protocolVersion"].text()));
        if (method == "server/discover")
            return sendResult(request, uncached({{"supportedVersions", allVersions()},
                                                 {"capabilities", capabilities()},
                                                 {"instructions", m_tools.instructions()}}));
        if (method == "subscriptions/listen")
            return subscribe(request.id, JsonView(parameters)["notifications"]["toolsListChanged"].isTrue());
        if (method == "ping")
            return sendResult(request, Json::object());
        if (method == "tools/list")
            return listTools(request);
        if (method == "tools/call")
            return startCall(request, std::move(parameters));
        sendError(request, NoSuchMethod, "There is no method “" + printable(method) + "”.");
    }

    static std::vector<std::string> allVersions()
    {
        std::vector<std::string> all = {statelessVersion};
        all.insert(all.end(), protocolVersions.rbegin(), protocolVersions.rend());
        return all;
    }

    static Json capabilities() { return {{"tools", {{"listChanged", true}}}}; }
    static Json serverInfo() { return {{"name", "sandpiper"}, {"version", SANDPIPER_VERSION}}; }

    /// An edit of the rules changes the tools at once.
    static Json uncached(Json result)
    {
        result.update({{"ttlMs", 0}, {"cacheScope", "private"}});
        return result;
    }

    Json greeting(const std::string &wanted) const
    {
        const bool isKnown = std::ranges::count(protocolVersions, wanted) > 0;
        return {{"protocolVersion", isKnown ? wanted : protocolVersions.back()},
                {"capabilities", capabilities()},
                {"serverInfo", serverInfo()},
                {"instructions", m_tools.instructions()}};
    }

    void listTools(const RpcRequest &request)
    {
        m_isStateless = request.isStateless;
        const Json result = {{"tools", m_offered.emplace(m_tools.offered())}};
        sendResult(request, request.isStateless ? uncached(result) : result);
    }

    void subscribe(const Json &id, bool wantsTools)
    {
        const bool isTaken = wantsTools && m_subscriptions.size() < maxCallsTaken;
        if (isTaken)
            m_subscriptions.insert(id);
        if (!m_offered)
            m_offered = m_tools.offered();
        notify("notifications/subscriptions/acknowledged",
               {{"_meta", {{metaPrefix + "subscriptionId", id}}},
                {"notifications", isTaken ? Json{{"toolsListChanged", true}} : Json::object()}});
    }

    void startCall(const RpcRequest &request, Json parameters)
    {
        const std::string name = JsonView(parameters)["name"].text();
        if (!AgentTools::knows(name))
            return sendError(request, BadParameters, "There is no tool “" + printable(name) + "”.");
        std::unique_lock lock(m_mutex);
        if (m_underWay.size() == maxCallsTaken || m_underWay.contains(request.id)) {
            lock.unlock();
            return sendError(request, NotARequest,
                             "That id is in use, or " + counted(maxCallsTaken, "call") + " are under way.");
        }
        CallUnderWay &underWay = m_underWay[request.id];
        underWay.progressToken = JsonView(parameters)["_meta"]["progressToken"].copy();
        const Call call{.stop = underWay.stop.get_token()};
        m_workers.post({}, [this, own = request, name, call, arguments = std::move(parameters["arguments"])]() mutable {
            const Json result = call.check() ? m_tools.use(name, arguments, call) : Json();
            std::unique_lock ending(m_mutex);
            m_underWay[own.id].progressToken = nullptr;
            ending.unlock();
            if (call.check())
                sendResult(own, result);
            own.batch.reset();
            ending.lock();
            m_underWay.erase(own.id);
        });
    }

    void reportProgress()
    {
        const std::scoped_lock lock(m_mutex);
        for (auto &[id, call] : m_underWay) {
            if (call.progressToken.is_null() || call.stop.stop_requested()
                || Deadline::clock::now() - call.lastReport < progressInterval)
                continue;
            call.lastReport = Deadline::clock::now();
            const std::int64_t seconds = (call.lastReport - call.began) / 1s;
            notify("notifications/progress",
                   {{"progressToken", call.progressToken},
                    {"progress", seconds},
                    {"message", "Under way for " + formatDuration(std::chrono::seconds(seconds))}});
        }
    }

    void cancel(const Json &id)
    {
        m_subscriptions.erase(id);
        const std::scoped_lock lock(m_mutex);
        if (const auto found = m_underWay.find(id); found != m_underWay.end())
            found->second.stop.request_stop();
    }

    void announceNewTools()
    {
        if (!m_offered || *m_offered == m_tools.offered())
            return;
        m_offered.reset();
        constexpr const char *method = "notifications/tools/list_changed";
        for (const Json &id : m_subscriptions)
            notify(method, {{"_meta", {{metaPrefix + "subscriptionId", id}}}});
        if (!m_isStateless && m_subscriptions.empty())
            notify(method, Json::object());
    }

    void notify(const char *method, const Json &parameters)
    {
        writeLine({{"jsonrpc", "2.0"}, {"method", method}, {"params", parameters}});
    }

    void sendResult(const RpcRequest &request, Json result)
    {
        if (request.isStateless)
            result.update({{"resultType", "complete"}, {"_meta", {{metaPrefix + "serverInfo", serverInfo()}}}});
        answer(request, "result", result);
    }

    void sendError(const RpcRequest &request, RpcError code, const std::string &message, const Json &data = {})
    {
        Json error = {{"code", code}, {"message", message}};
        if (!data.is_null())
            error["data"] = data;
        answer(request, "error", error);
    }

    void answer(const RpcRequest &request, const char *key, const Json &value)
    {
        Json message = {{"jsonrpc", "2.0"}, {"id", request.id}, {key, value}};
        if (!request.batch)
            return writeLine(message);
        const std::scoped_lock lock(m_writing);
        request.batch->push_back(std::move(message));
    }

    void writeLine(const Json &message)
    {
        const std::scoped_lock lock(m_writing);
        ignoreFailure(writeAll(m_output, toJsonText(message) + "\n", m_call));
    }

    AgentTools m_tools;
    int m_output;
    const Call &m_call;
    std::optional<Json> m_offered; ///< What the client was last told, unless it knows that to be out of date.
    bool m_isStateless = false;    ///< The client then hears only of what it has subscribed to.
    std::set<Json> m_subscriptions;
    std::mutex m_writing;
    std::mutex m_mutex;
    std::map<Json, CallUnderWay> m_underWay;
    Workers m_workers{{.perLane = maxCallsAtOnce}};
};

} // namespace

Result<void> serveTools(AgentPlace place, Guard &guard, int input, int output, const Call &call)
{
    return McpServer(std::move(place), guard, output, call).serve(input);
}

} // namespace sandpiper
