#include "core/keeper/protocol.h"

#include "core/base/formats/json.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <array>

namespace sandpiper::keeper {

Result<void> send(const Descriptor &socket, Verb verb, std::string_view text, const Call &call)
{
    do {
        const std::string_view part = text.substr(0, Message::maxText);
        SP_TRY(writeAll(socket.get(), std::string(1, static_cast<char>(verb)).append(part), call));
        text.remove_prefix(part.size());
    } while (!text.empty());
    return {};
}

Result<void> sendFailure(const Descriptor &socket, const Error &error)
{
    const Json fields = {
        {"kind", error.kind}, {"message", error.message}, {"detail", error.detail}, {"remedy", error.remedy}};
    return send(socket, Verb::Failed, toJsonText(fields), Call().within(1s));
}

Result<Message> receive(const Descriptor &socket, const Call &call)
{
    std::array<char, 1 + Message::maxText> buffer;
    Result<size_t> count = readSome(socket.get(), buffer, call);
    // If the other side closed with our messages unread, the kernel reports that once, before what is left to read.
    if (!count && call.check())
        count = readSome(socket.get(), buffer, call);
    if (SP_TRY(count) == 0)
        return fail(ErrorKind::Unreachable, "The terminal has ended.");
    Message message{static_cast<Verb>(buffer[0]), {buffer.data() + 1, *count - 1}};
    if (message.verb != Verb::Failed)
        return message;
    const Json document = SP_TRY(parseJson(message.text));
    const JsonView error = document;
    return fail(static_cast<ErrorKind>(error["kind"].integer().value_or(0)), error["message"].text(),
                error["detail"].text(), error["remedy"].text());
}

std::string Viewer::toText() const
{
    return fmt::format("{} {} {} {} {:d}", size.columns, size.rows, foreground, background, isFile);
}

Viewer Viewer::fromText(std::string_view text)
{
    const std::vector<std::string> words = split(text, ' ');
    const auto number = [&words](size_t place) {
        return place < words.size() ? parseInteger<int>(words[place]).value_or(0) : 0;
    };
    return {{number(0), number(1)},
            static_cast<std::uint32_t>(number(2)),
            static_cast<std::uint32_t>(number(3)),
            number(4) != 0};
}

// This is CBOR, because arguments and variables need not be UTF-8.
std::string Assignment::toBytes() const
{
    std::string bytes;
    Json::to_cbor({{"environment", environment.variables()},
                   {"host", host.name},
                   {"url", host.url},
                   {"session", sessionId},
                   {"title", title},
                   {"viewer", viewer.toText()},
                   {"shell", shell.program},
                   {"user", shell.user},
                   {"argv", program.argv},
                   {"variables", program.environment},
                   {"description", program.description},
                   {"wrapped", program.isWrapped}},
                  bytes);
    return bytes;
}

Result<Assignment> Assignment::fromBytes(const std::string &bytes)
{
    const Json document = Json::from_cbor(bytes, true, false);
    if (document.is_discarded())
        return fail(ErrorKind::Malformed, "The terminal's helper could not read what it was to do.");
    const JsonView given = document;
    return Assignment{
        Environment(given["environment"].textMap()),
        {given["host"].text(), given["url"].text()},
        given["session"].text(),
        given["title"].text(),
        Viewer::fromText(given["viewer"].text()),
        {given["shell"].text(), given["user"].text()},
        {given["argv"].texts(), given["variables"].textMap(), given["description"].text(), given["wrapped"].isTrue()}};
}

} // namespace sandpiper::keeper
