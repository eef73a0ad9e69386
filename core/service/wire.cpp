#include "core/service/wire.h"

#include "core/base/text.h"
#include "core/protocol/conventions.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::service {
namespace {

int statusOf(ErrorKind kind)
{
    using enum ErrorKind;
    static const std::map<ErrorKind, int> statuses = {
        {Invalid, 400},     {Denied, 403},   {ReadOnly, 403},    {NotFound, 404},  {Exists, 409},  {Conflict, 409},
        {Unreachable, 410}, {TooLarge, 429}, {Unsupported, 501}, {Cancelled, 503}, {TimedOut, 504}};
    return statuses.contains(kind) ? statuses.at(kind) : 502;
}

} // namespace

WebReply jsonReply(const Json &body)
{
    return {.body = toJsonText(body)};
}

WebReply emptyReply()
{
    return {.status = 204};
}

WebReply problemReply(int status, const std::string &detail)
{
    return {status, toJsonText({{"detail", detail}})};
}

WebReply failureReply(const Error &error)
{
    const Json place = parseJson(error.detail).value_or(Json());
    if (error.kind != ErrorKind::Malformed || !place.is_array())
        return problemReply(statusOf(error.kind), error.text());
    const Json problem = {{"loc", place}, {"msg", error.message}, {"type", "value_error"}};
    return {422, toJsonText({{"detail", Json::array({problem})}})};
}

Failure unfitField(const std::vector<std::string> &place, const std::string &problem)
{
    return fail(ErrorKind::Malformed, problem, toJsonText(place));
}

Failure sessionNotOpen(const std::string &id)
{
    return fail(ErrorKind::NotFound, "No such session: " + id);
}

Failure sandboxIsGone(const std::string &id)
{
    return fail(ErrorKind::Unreachable, "The sandbox of " + id + " is gone.");
}

double secondsOf(Timestamp time)
{
    return static_cast<double>(epochMilliseconds(time)) / 1000;
}

bool isSessionId(std::string_view text)
{
    return checkServiceName(text, "id").has_value();
}

bool isRunId(std::string_view text)
{
    return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Fields::Fields(Json all, std::string part)
    : m_all(std::move(all))
    , m_part(std::move(part))
{
    if (m_all.is_object())
        return;
    m_all = Json::object();
    m_outcome = unfitField({m_part}, "It must be a JSON object in UTF-8.");
}

Fields Fields::inBody(const WebRequest &request)
{
    return {parseJson(request.body).value_or(Json()), "body"};
}

Fields Fields::inQuery(const WebRequest &request)
{
    return {Json(request.query), "query"};
}

void Fields::require(bool holds, const std::string &name, const std::string &problem)
{
    if (!holds && m_outcome)
        m_outcome = unfitField({m_part, name}, problem);
}

std::string Fields::text(const std::string &name, const std::optional<std::string> &usual)
{
    const JsonView value = JsonView(m_all)[name];
    require(value.isText() || (value.isNull() && usual), name, "It must be given, as text.");
    return value.isNull() ? usual.value_or("") : value.text();
}

std::string Fields::name(const std::string &name)
{
    std::string given = text(name, "");
    require(!has(name) || isSessionId(given), name,
            "It must be up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit.");
    return given;
}

bool Fields::flag(const std::string &name, bool usual)
{
    if (!has(name))
        return usual;
    static const std::map<std::string, bool> spellings = {{"true", true}, {"1", true},      {"yes", true},
                                                          {"on", true},   {"false", false}, {"0", false},
                                                          {"no", false},  {"off", false}};
    const Json &value = m_all[name];
    const auto found = spellings.find(lowercase(value.is_string() ? value.get<std::string>() : toJsonText(value)));
    require(found != spellings.end(), name, "It must be true or false.");
    return found != spellings.end() && found->second;
}

double Fields::number(const std::string &name, double usual)
{
    if (!has(name))
        return usual;
    const Json value =
        m_all[name].is_string() ? parseJson(m_all[name].get<std::string>()).value_or(Json()) : m_all[name];
    require(value.is_number(), name, "It must be a number.");
    return JsonView(value).number().value_or(usual);
}

std::int64_t Fields::integer(const std::string &name, std::int64_t usual, std::int64_t minimum, std::int64_t maximum)
{
    const double value = number(name, static_cast<double>(usual));
    const bool fits =
        value == std::floor(value) && value >= static_cast<double>(minimum) && value <= static_cast<double>(maximum);
    require(fits, name, fmt::format("It must be a whole number from {} to {}.", minimum, maximum));
    return fits ? static_cast<std::int64_t>(value) : usual;
}

std::vector<std::string> Fields::texts(const std::string &name)
{
    const Json &value = m_all[name];
    require(value.is_array() && !value.empty() && std::ranges::all_of(value, &Json::is_string), name,
            "It must be a list of at least one text.");
    return JsonView(value).texts();
}

std::map<std::string, std::string> Fields::textMap(const std::string &name)
{
    const Json &value = m_all[name];
    require(value.is_null() || (value.is_object() && std::ranges::all_of(value, &Json::is_string)), name,
            "It must be an object of texts.");
    return JsonView(value).textMap();
}

} // namespace sandpiper::service
