#include "core/base/formats/json.h"
#include "core/base/text.h"
#include "core/model/hosts/host_config.h"
#include "core/team/protocol.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::team {
namespace {

constexpr size_t maxIdBytes = 1024;
constexpr size_t maxTextBytes = 64 * kibibyte;
/// No sum of times or sizes that are within these can overflow.
constexpr std::int64_t maxMilliseconds = std::int64_t(1) << 46;
constexpr std::int64_t maxAmount = std::int64_t(1) << 50;

/// Reads a message's values, and remembers the first that makes no sense.
class Decoder
{
public:
    template <typename Message>
    Result<Message> finish(Message message) const
    {
        if (!m_unfit.empty())
            return fail(ErrorKind::Malformed, "A message of the team's protocol has an invalid " + m_unfit + ".");
        return message;
    }

    RecorderMessage fromRecorder(JsonView message)
    {
        const std::string type = message["type"].text();
        if (type == "welcome")
            return welcome(message);
        if (type == "news")
            return news(message);
        if (type == "stored")
            return Stored{amount(message["refused"]).value_or(0)};
        require(type == "refusal", "type");
        return Refusal{text(message["reason"]), message["lasting"].isTrue()};
    }

    ConsoleMessage fromConsole(JsonView message)
    {
        if (message["type"].text() == "follow")
            return Follow{id(message["cursor"])};
        require(message["type"].text() == "report", "type");
        Report report{time(message["sent_at"]), list(message["entries"], &Decoder::entry),
                      list(message["acknowledged"], &Decoder::number)};
        require(std::max(report.entries.size(), report.acknowledged.size()) <= maxEntriesPerReport,
                "number of entries");
        return report;
    }

private:
    void require(bool isFit, const char *what)
    {
        if (!isFit && m_unfit.empty())
            m_unfit = what;
    }

    template <typename Item>
    std::vector<Item> list(JsonView value, Item (Decoder::*read)(JsonView))
    {
        require(value.isNull() || value.isList(), "list");
        std::vector<Item> items;
        for (const JsonView item : value.items())
            items.push_back((this->*read)(item));
        return items;
    }

    std::vector<JsonView> tuple(JsonView value, size_t size)
    {
        std::vector<JsonView> items = value.items();
        require(items.size() == size, "list");
        items.resize(size, value[{}]);
        return items;
    }

    std::string text(JsonView value)
    {
        std::string read = value.text();
        require((value.isNull() || value.isText()) && read.size() <= maxTextBytes, "text");
        return read;
    }

    std::string id(JsonView value)
    {
        std::string read = text(value);
        require(read.size() <= maxIdBytes, "id");
        return read;
    }

    std::string name(JsonView value)
    {
        require(checkName(value.text()).has_value(), "name");
        return value.text();
    }

    std::string nameIfAny(JsonView value) { return text(value).empty() ? std::string() : name(value); }

    std::optional<std::int64_t> amount(JsonView value, std::int64_t most = maxAmount)
    {
        const std::optional<std::int64_t> read = value.integer();
        const bool isFit = read >= 0 && read <= most;
        require(value.isNull() || isFit, "number");
        return isFit ? read : std::nullopt;
    }

    std::int64_t number(JsonView value)
    {
        require(!value.isNull(), "number");
        return amount(value).value_or(0);
    }

    std::optional<Milliseconds> duration(JsonView value)
    {
        return std::optional<Milliseconds>(amount(value, maxMilliseconds));
    }
    std::optional<Timestamp> timeIfAny(JsonView value) { return std::optional<Timestamp>(duration(value)); }

    Timestamp time(JsonView value)
    {
        require(!value.isNull(), "time");
        return timeIfAny(value).value_or(Timestamp());
    }

    template <typename Enumeration>
    Enumeration named(JsonView value, Enumeration last)
    {
        const std::string wanted = value.text();
        for (int place = 0; place <= static_cast<int>(last); ++place) {
            if (nameOf(static_cast<Enumeration>(place)) == wanted)
                return static_cast<Enumeration>(place);
        }
        require(false, "kind");
        return last;
    }

    SessionKey key(JsonView value)
    {
        const std::vector<JsonView> parts = tuple(value, 2);
        return {name(parts[0]), id(parts[1])};
    }

    ActivityEvent entry(JsonView value)
    {
        const std::optional<std::int64_t> exitCode = value["exit_code"].integer();
        require(std::in_range<int>(exitCode.value_or(0)), "exit code");
        return {.at = time(value["at"]),
                .host = name(value["host"]),
                .sessionId = id(value["session_id"]),
                .sessionName = id(value["session"]),
                .kind = named(value["kind"], ActivityKind::Reply),
                .actor = named(value["actor"], Actor::Internal),
                .phase = value["running"].isTrue() ? Phase::Running : Phase::Over,
                .summary = text(value["summary"]),
                .problem = text(value["problem"]),
                .exitCode = exitCode,
                .duration = duration(value["duration_ms"]),
                .source = value.has("source") ? named(value["source"], ActivitySource::AgentLog) : ActivitySource::Host,
                .folder = text(value["folder"]),
                .output = text(value["output"]),
                .decision = text(value["decision"]),
                .tokens = {value["input_tokens"].integer().value_or(0), value["output_tokens"].integer().value_or(0)},
                .startsCommands = value["starts_commands"].isTrue(),
                .isFolded = value["folded"].isTrue(),
                .key = text(value["key"]),
                .runId = id(value["run_id"]),
                .logKey = text(value["log_key"]),
                .parentKey = text(value["parent_key"]),
                .operatorName = nameIfAny(value["operator"]),
                .origin = id(value["origin"])};
    }

    SharedSession session(JsonView value)
    {
        SharedSession read{key(value["session"]),
                           id(value["name"]),
                           id(value["tenant"]),
                           value["agents"].isTrue(),
                           list(value["parts"], &Decoder::key),
                           {},
                           timeIfAny(value["disk_at"])};
        for (const JsonView size : value["disk"].items()) {
            const std::vector<JsonView> pair = tuple(size, 2);
            read.diskBytes[time(pair[0])] = number(pair[1]);
        }
        return read;
    }

    UsageRow usageRow(JsonView value)
    {
        const std::vector<JsonView> cells = tuple(value, 5);
        const UsageRow row{time(cells[0]), duration(cells[1]).value_or(0ms), duration(cells[2]).value_or(0ms),
                           amount(cells[3]), amount(cells[4])};
        require(row.step > 0ms && row.step <= 1h, "step");
        return row;
    }

    SharedUsage usage(JsonView value) { return {key(value["session"]), list(value["rows"], &Decoder::usageRow)}; }

    SharedOutput output(JsonView value)
    {
        const std::optional<std::string> bytes = decodeBase64(text(value["base64"]));
        require(bytes.has_value(), "output");
        return {key(value["session"]),
                number(value["id"]),
                time(value["at"]),
                time(value["kept_since"]),
                {value["error"].isTrue(), bytes.value_or("")}};
    }

    Alert alert(JsonView value)
    {
        return {.kind = named(value["kind"], Alert::kinds.back()),
                .subject = key(value["session"]),
                .text = printable(text(value["text"])),
                .since = time(value["since"]),
                .tenant = id(value["tenant"]),
                .id = number(value["id"]),
                .raisedAt = time(value["raised_at"]),
                .resolvedAt = timeIfAny(value["resolved_at"]),
                .acknowledgedBy = nameIfAny(value["acknowledged_by"])};
    }

    Welcome welcome(JsonView message)
    {
        require(message["version"].integer() == protocolVersion, "version");
        Welcome read{name(message["operator"]), id(message["run"])};
        for (const JsonView host : message["hosts"].items()) {
            const HostIdentity &identity =
                read.hosts[name(host["name"])] = {id(host["id"]), list(host["marks"], &Decoder::id)};
            require(identity.marks.size() <= maxMarksPerHost, "number of marks");
        }
        return read;
    }

    News news(JsonView message)
    {
        News read{id(message["cursor"]),
                  list(message["sessions"], &Decoder::session),
                  list(message["entries"], &Decoder::entry),
                  list(message["usage"], &Decoder::usage),
                  list(message["output"], &Decoder::output),
                  list(message["alerts"], &Decoder::alert)};
        if (message.has("open_alerts"))
            read.openAlerts = list(message["open_alerts"], &Decoder::number);
        if (message.has("watched_until")) {
            std::map<std::string, Timestamp> &watched = read.watchedUntil.emplace();
            for (const JsonView host : message["watched_until"].items()) {
                const std::vector<JsonView> pair = tuple(host, 2);
                watched[name(pair[0])] = time(pair[1]);
            }
        }
        return read;
    }

    std::string m_unfit;
};

} // namespace

Result<RecorderMessage> decodeRecorderMessage(std::string_view text)
{
    const Json message = SP_TRY(parseJson(text));
    Decoder decoder;
    return decoder.finish(decoder.fromRecorder(message));
}

Result<ConsoleMessage> decodeConsoleMessage(std::string_view text)
{
    const Json message = SP_TRY(parseJson(text));
    Decoder decoder;
    return decoder.finish(decoder.fromConsole(message));
}

} // namespace sandpiper::team
