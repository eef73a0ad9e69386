#include "core/base/formats/document.h"

#include "core/base/formats/text_encoding.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <set>

namespace sandpiper {
namespace {

Json::const_iterator findIgnoringCase(const Json &object, std::string_view key)
{
    for (auto field = object.begin(); object.is_object() && field != object.end(); ++field) {
        if (lowercase(trimmed(field.key())) == key)
            return field;
    }
    return object.end();
}

std::string givenTwice(std::string_view key)
{
    return fmt::format("“{}” is given twice", printable(key));
}

} // namespace

Result<Json> readJsonFile(const std::string &file, size_t limit)
{
    return parseJsonFile(SP_TRY(readFile(file, limit)), file);
}

Result<Json> parseJsonFile(const std::string &bytes, const std::string &file)
{
    const std::optional<DecodedText> decoded = decodeFile(bytes);
    // The parser then says where the first byte is that is not text.
    Result<Json> document = parseJsonStrictly(decoded && !decoded->hasEscapes ? decoded->text : bytes);
    if (document && document->is_object())
        return document;
    return fail(ErrorKind::Malformed, printable(file) + " is not a valid JSON object in UTF-8.",
                document ? "" : document.error().detail,
                "Fix the file or move it elsewhere; Sandpiper has not changed it.");
}

Result<void> checkVersion(const Json &document, const std::string &file, int newestVersion)
{
    const auto field = findIgnoringCase(document, "version");
    for (const auto &[key, value] : document.items()) {
        if (lowercase(trimmed(key)) == "version" && value != *field)
            return fail(ErrorKind::Malformed, "In " + printable(file) + ", " + givenTwice("version") + ".");
    }
    const auto version = field == document.end() ? std::nullopt : JsonView(*field).number();
    if (!version || *version < 1)
        return fail(ErrorKind::Malformed, printable(file) + " does not say which version of the format it is in.", {},
                    fmt::format("Add \"version\": {} at its top.", newestVersion));
    if (*version > newestVersion)
        return fail(ErrorKind::Unsupported, printable(file) + " was written by a newer Sandpiper.",
                    fmt::format("format {}; this version reads up to {}", *version, newestVersion),
                    "Upgrade Sandpiper; the file has been left as it is.");
    return {};
}

Result<Json> readDocument(const std::string &file, int newestVersion)
{
    Json document = SP_TRY(readJsonFile(file));
    SP_TRY(checkVersion(document, file, newestVersion));
    return document;
}

Result<Json> readDocumentIfAny(const std::string &file, int newestVersion)
{
    Result<Json> document = readDocument(file, newestVersion);
    return failedWith(document, ErrorKind::NotFound) ? Json::object() : document;
}

Result<void> editDocument(const std::string &file, int version, const std::function<Result<void>(Json &)> &change,
                          const Call &call)
{
    SP_TRY(makePrivateFolder(path::parent(file)));
    const Descriptor lock = SP_TRY(lockFile(file + ".lock", call.within(10s)));
    Json document = SP_TRY(readDocumentIfAny(file, version));
    const Json before = document;
    SP_TRY(change(document));
    if (document == before)
        return {};
    if (const auto spelt = findIgnoringCase(document, "version"); spelt != document.cend())
        document.erase(spelt);
    document["version"] = version;
    return savePrivateFile(file, toJsonText(document, 1) + "\n");
}

std::optional<std::string> repeatedKeyIn(const Json &object)
{
    std::set<std::string> seen;
    for (auto field = object.begin(); object.is_object() && field != object.end(); ++field) {
        if (std::string key = lowercase(trimmed(field.key())); !seen.insert(key).second)
            return key;
    }
    return std::nullopt;
}

FieldReader::FieldReader(const Json &object, std::string place)
    : m_unread(object.is_object() ? object : Json::object())
    , m_place(std::move(place))
    , m_problem(object.is_object() ? "" : "it must be an object in { }")
{
    if (const std::optional<std::string> key = repeatedKeyIn(object))
        m_problem = givenTwice(*key);
}

std::string FieldReader::text(std::string_view key)
{
    const Json value = take(key, Json::value_t::string, "text in quotes");
    return std::string(trimmed(JsonView(value).text()));
}

bool FieldReader::flag(std::string_view key)
{
    const Json value = take(key, Json::value_t::boolean, "true or false, without quotes");
    return JsonView(value).isTrue();
}

std::vector<Json> FieldReader::list(std::string_view key)
{
    const Json value = take(key, Json::value_t::array, "a list in [ ]");
    return {value.begin(), value.end()};
}

std::map<std::string, std::string> FieldReader::textMap(std::string_view key)
{
    const Json object = take(key, Json::value_t::object, "an object in { }");
    std::map<std::string, std::string> all;
    for (const auto &[name, value] : object.items()) {
        if (!value.is_string() && m_problem.empty())
            m_problem = fmt::format("“{}” in “{}” must be text in quotes", printable(name), key);
        if (!all.emplace(trimmed(name), trimmed(JsonView(value).text())).second && m_problem.empty())
            m_problem = givenTwice(trimmed(name));
    }
    return all;
}

std::map<std::string, std::string> FieldReader::lowercaseTextMap(std::string_view key)
{
    std::map<std::string, std::string> all;
    for (const auto &[name, value] : textMap(key)) {
        if (!all.emplace(lowercase(name), value).second && m_problem.empty())
            m_problem = givenTwice(lowercase(name));
    }
    return all;
}

void FieldReader::skip(std::string_view key)
{
    if (const auto field = findIgnoringCase(m_unread, key); field != m_unread.cend())
        m_unread.erase(field);
}

Result<void> FieldReader::finish()
{
    if (!m_problem.empty())
        return refuse(m_problem);
    if (!m_unread.empty())
        return refuse(fmt::format("“{}” is not a known setting", printable(m_unread.begin().key())));
    return {};
}

Failure FieldReader::refuse(const std::string &problem) const
{
    return fail(ErrorKind::Invalid, fmt::format("In {}, {}.", printable(m_place), problem));
}

Json FieldReader::take(std::string_view key, Json::value_t type, std::string_view typeInWords)
{
    const auto field = findIgnoringCase(m_unread, key);
    Json value = field == m_unread.cend() ? Json() : *field;
    skip(key);
    if (value.is_null() || value.type() == type)
        return value;
    if (m_problem.empty())
        m_problem = fmt::format("“{}” must be {}", key, typeInWords);
    return {};
}

} // namespace sandpiper
