#include "core/protocol/exact_wire.h"

#include "core/base/text.h"

#include <algorithm>

namespace sandpiper::exact_wire {
namespace {

const std::map<std::string, FileType> typeNames = {
    {"file", FileType::File}, {"folder", FileType::Folder}, {"link", FileType::Link}, {"other", FileType::Other}};

const std::map<std::string, ErrorKind> kindNames = {
    {"invalid", ErrorKind::Invalid},    {"not_found", ErrorKind::NotFound}, {"exists", ErrorKind::Exists},
    {"conflict", ErrorKind::Conflict},  {"denied", ErrorKind::Denied},      {"timed_out", ErrorKind::TimedOut},
    {"too_large", ErrorKind::TooLarge}, {"failed", ErrorKind::Failed}};

const std::map<std::string, ErrorReason> reasonNames = {{"refused", ErrorReason::Refused},
                                                        {"not_approved", ErrorReason::NotApproved}};

template <typename Value>
std::string nameAmong(const std::map<std::string, Value> &names, Value value, const std::string &otherwise)
{
    const auto found = std::ranges::find_if(names, [value](const auto &one) { return one.second == value; });
    return found == names.end() ? otherwise : found->first;
}

template <typename Value>
Value valueAmong(const std::map<std::string, Value> &names, JsonView name, Value otherwise)
{
    return names.contains(name.text()) ? names.at(name.text()) : otherwise;
}

} // namespace

Json pathsToJson(const std::vector<std::string> &files)
{
    Json list = Json::array();
    for (const std::string &file : files)
        list.push_back(encodeBase64(file));
    return list;
}

Result<std::vector<std::string>> pathsIn(JsonView list)
{
    std::vector<std::string> files = list.texts();
    for (std::string &file : files) {
        file = decodeBase64(file).value_or("");
        if (!file.starts_with('/') || file.find('\0') != std::string::npos)
            return fail(ErrorKind::Invalid, "Each path must be absolute, with no NUL, and in base64.");
    }
    return files;
}

Json entryToJson(const FileEntry &entry)
{
    Json told = {{"name", encodeBase64(entry.name)},
                 {"type", nameAmong(typeNames, entry.type, "other")},
                 {"target", encodeBase64(entry.target)}};
    if (entry.size)
        told["size"] = *entry.size;
    if (entry.modified)
        told["modified_ms"] = epochMilliseconds(*entry.modified);
    if (entry.permissions)
        told["mode"] = *entry.permissions;
    if (entry.owner)
        told["owner"] = {{"user", entry.owner->user}, {"group", entry.owner->group}};
    if (entry.touchedAt)
        told["changed_ns"] = *entry.touchedAt;
    return told;
}

FileEntry entryIn(JsonView entry)
{
    FileEntry known{.name = decodeBase64(entry["name"].text()).value_or(""),
                    .type = valueAmong(typeNames, entry["type"], FileType::Other),
                    .size = entry["size"].integer(),
                    .permissions = entry["mode"].integer(),
                    .target = decodeBase64(entry["target"].text()).value_or(""),
                    .touchedAt = entry["changed_ns"].integer()};
    if (const std::optional<std::int64_t> modified = entry["modified_ms"].integer())
        known.modified = fromEpochMilliseconds(*modified);
    if (const JsonView owner = entry["owner"]; !owner.isNull())
        known.owner = FileOwner{static_cast<unsigned>(owner["user"].integer().value_or(0)),
                                static_cast<unsigned>(owner["group"].integer().value_or(0))};
    return known;
}

Json errorToJson(const Error &error)
{
    return {{"kind", nameAmong(kindNames, error.kind, "failed")},
            {"message", error.message},
            {"detail", error.detail},
            {"remedy", error.remedy},
            {"reason", orNull(nameAmong(reasonNames, error.reason, ""))}};
}

Error errorIn(JsonView error)
{
    return {valueAmong(kindNames, error["kind"], ErrorKind::Failed), error["message"].text(), error["detail"].text(),
            error["remedy"].text(), valueAmong(reasonNames, error["reason"], ErrorReason::None)};
}

} // namespace sandpiper::exact_wire
