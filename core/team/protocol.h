#pragma once

#include "core/model/alert.h"
#include "core/model/hosts/host_identity.h"
#include "core/store/kept_output.h"
#include "core/store/usage_history.h"

#include <map>
#include <variant>

namespace sandpiper::team {

// The messages between a team's recorder and a console, each one JSON object in a WebSocket's text message. Hosts go by
// the recorder's names for them.

constexpr int protocolVersion = 1;
constexpr std::string_view followPath = "/team";

constexpr size_t maxEntriesPerReport = 200;
constexpr size_t maxReportBytes = mebibyte;
constexpr size_t maxNewsBytes = 16 * mebibyte;
constexpr size_t maxMarksPerHost = 64;

/// The recorder says something at least this often, and is taken for lost after three times as long.
constexpr Milliseconds heartbeat = 5s;

/// The operator's name on what is done on the recorder's own machine, which no token can have.
constexpr std::string_view recorderName = "recorder";

struct SharedSession
{
    SessionKey key;
    std::string name;
    std::string tenant;
    bool isAgents = true;
    std::vector<SessionKey> parts;
    std::map<Timestamp, std::int64_t> diskBytes; ///< Each size holds until the next.
    std::optional<Timestamp> diskMeasuredAt;
};

struct SharedUsage
{
    SessionKey session;
    std::vector<UsageRow> rows; ///< Oldest first.
};

struct SharedOutput
{
    SessionKey session;
    std::int64_t id = 0;
    Timestamp at;
    Timestamp keptSince; ///< The recorder has dropped or replaced what it stored before this.
    OutputPiece piece;
};

/// The recorder's first message. It comes again whenever the hosts change.
struct Welcome
{
    std::string operatorName;
    std::string run; ///< Names this run of the recorder.
    std::map<std::string, HostIdentity> hosts;

    bool operator==(const Welcome &) const = default;
};

/// The recorder's last message, if it ends the connection on purpose.
struct Refusal
{
    std::string reason;
    bool isLasting = true; ///< Trying again soon would not help.
};

/// A part of the record. Storing one twice does no harm.
struct News
{
    std::string cursor; ///< Where to go on from once this is stored. Only the recorder reads it.
    std::vector<SharedSession> sessions;
    std::vector<ActivityEvent> entries;
    std::vector<SharedUsage> usage;
    std::vector<SharedOutput> output;
    std::vector<Alert> alerts;
    std::optional<std::vector<std::int64_t>> openAlerts; ///< If set, these are all that are open.
    /// Set once everything has been sent. It says until when each host has been watched.
    std::optional<std::map<std::string, Timestamp>> watchedUntil;
};

/// Answers a Report once it is on the recorder's disk.
struct Stored
{
    std::int64_t refused = 0; ///< How many of its entries were another's, or of a host that the token is not for.
};

/// Asks for the news after a cursor, or for all of the record with an empty one.
struct Follow
{
    std::string cursor;
};

struct Report
{
    Timestamp sentAt; ///< By the clock that the entries' times are by.
    std::vector<ActivityEvent> entries;
    std::vector<std::int64_t> acknowledged; ///< The ids of alerts.
};

using RecorderMessage = std::variant<Welcome, Refusal, News, Stored>;
using ConsoleMessage = std::variant<Follow, Report>;

[[nodiscard]] std::string encode(const RecorderMessage &message);
[[nodiscard]] std::string encode(const ConsoleMessage &message);

// These two let the recorder encode an entry once, for all its followers.
[[nodiscard]] std::string encodeEntry(const ActivityEvent &entry);
/// `entries` are results of encodeEntry(), with commas between them.
[[nodiscard]] std::string encodeEntryNews(const std::string &cursor, std::string_view entries);

// Both refuse a message whole if any part of it makes no sense, and ignore keys that they do not know.
[[nodiscard]] Result<RecorderMessage> decodeRecorderMessage(std::string_view text);
[[nodiscard]] Result<ConsoleMessage> decodeConsoleMessage(std::string_view text);

} // namespace sandpiper::team
