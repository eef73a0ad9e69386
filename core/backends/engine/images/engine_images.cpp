#include "core/backends/engine/images/engine_images.h"

#include "core/backends/engine/images/client_settings.h"
#include "core/backends/engine/images/runtime_recipe.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/policy/runtime_store.h"
#include "core/transport/tar.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

namespace sandpiper::engine {
namespace {

/// Adds up what an engine says of each layer that it pulls.
class PullMeter
{
public:
    explicit PullMeter(const std::string &image)
        : m_step("Pulling " + image)
    {}

    /// Takes one message, and returns progress at most ten times a second.
    std::optional<ImageProgress> update(JsonView message)
    {
        const std::string status = message["status"].text();
        ImageProgress &layer = m_layers[message["id"].text()];
        const auto bytes = [&message](const char *key) {
            return std::max<std::int64_t>(message["progressDetail"][key].integer().value_or(0), 0);
        };
        if (status == "Downloading") {
            layer.done = bytes("current");
            layer.total = bytes("total");
        } else if (status == "Download complete") {
            layer.done = layer.total;
        }
        if (Deadline::clock::now() < m_due)
            return std::nullopt;
        m_due = Deadline::clock::now() + 100ms;

        ImageProgress sum{m_step};
        for (const auto &[id, one] : m_layers) {
            sum.done += std::min(one.done, one.total);
            sum.total += one.total;
        }
        return sum;
    }

private:
    std::string m_step;
    std::map<std::string, ImageProgress> m_layers;
    Deadline m_due = Deadline::min();
};

bool isTheEnginesRefusal(const Result<void> &outcome)
{
    using enum ErrorKind;
    return std::ranges::any_of(std::array{Failed, NotFound, Denied},
                               [&outcome](ErrorKind kind) { return failedWith(outcome, kind); });
}

} // namespace

EngineImages::EngineImages(EngineClient &client)
    : m_client(client)
{}

Result<Json> EngineImages::inspect(const std::string &image, const Call &call)
{
    SP_TRY(checkImageName(image));
    Result<Json> facts = m_client.get("/images/" + urlEscaped(image) + "/json", call);
    return failedWith(facts, ErrorKind::NotFound) ? Json() : facts;
}

Result<std::optional<Image>> EngineImages::imageOf(const Runtime &runtime, const Call &call)
{
    Json facts = SP_TRY(inspect(runtime.base, call));
    std::string name = runtime.base;
    if (!facts.is_null() && !runtime.packages().empty()) {
        name = tagOf(runtime, facts);
        facts = SP_TRY(inspect(name, call));
    }
    return facts.is_null() ? std::nullopt : std::optional(Image{name, JsonView(facts)["Id"].text()});
}

Result<void> EngineImages::pull(const std::string &image, const ImageProgressSink &progress, const Call &call)
{
    SP_TRY(checkImageName(image));
    // Given no tag, an engine pulls every one.
    const std::string whole = contains(path::name(image), ":") ? image : image + ":latest";
    PullMeter meter(image);
    const auto onMessage = [&](JsonView message) {
        if (const std::optional<ImageProgress> sum = meter.update(message))
            progress(*sum);
    };
    progress({"Pulling " + image});

    // A public image needs no log-in, so one that cannot be had matters only if the pull fails.
    Result<std::string> login =
        registryLoginFor(image, SP_TRY(m_client.version(call)).isPodman, m_client.environment(), call);
    if (!login.value_or("").empty() && !m_client.isPrivate())
        login = fail(ErrorKind::Denied,
                     "Your log-in was not sent, because the connection to this engine is not encrypted.");
    HttpRequest request{"POST", "/images/create?fromImage=" + urlEscaped(whole)};
    if (!login.value_or("").empty())
        request.headers = {"X-Registry-Auth: " + *login};

    Result<void> pulled = follow(std::move(request), onMessage, call);
    if (!isTheEnginesRefusal(pulled))
        return pulled;
    const std::string advice = !login ? login.error().message
                               : login->empty()
                                   ? "If it needs a log-in, run “docker login” or “podman login” on this computer."
                                   : "Your log-in for its registry was sent, and may have expired.";
    return fail(ErrorKind::Failed, "The image " + image + " could not be pulled.", pulled.error().detail,
                "Check its name and the engine's network. " + advice);
}

Result<Image> EngineImages::make(const Runtime &runtime, const ImageProgressSink &progress, const Call &call)
{
    SP_TRY(runtime.packages().empty() ? checkImageName(runtime.base) : checkRuntime(runtime));
    if (SP_TRY(inspect(runtime.base, call)).is_null())
        SP_TRY(pull(runtime.base, progress, call));
    if (!runtime.packages().empty() && !SP_TRY(imageOf(runtime, call))) {
        const Json base = SP_TRY(inspect(runtime.base, call));
        SP_TRY(build(runtime, base, progress, call));
    }
    if (const std::optional<Image> made = SP_TRY(imageOf(runtime, call)))
        return *made;
    return fail(ErrorKind::Failed, "The engine reported no error, but does not have the image.");
}

Result<void> EngineImages::build(const Runtime &runtime, JsonView base, const ImageProgressSink &progress,
                                 const Call &call)
{
    static const RE2 colours("\x1b\\[[0-9;]*m");
    constexpr size_t linesQuoted = 4;
    std::vector<std::string> lastLines;
    std::string unfinished;
    const auto onMessage = [&](JsonView message) {
        std::string text = unfinished + replacedAll(message["stream"].text(), "\r", "\n");
        const size_t whole = text.rfind('\n') + 1;
        unfinished = text.substr(whole, kibibyte);
        text.resize(whole);
        RE2::GlobalReplace(&text, colours, "");
        for (const std::string &line : split(text, '\n')) {
            // The engine's own book-keeping, and its echo of our script.
            if (trimmed(line).empty() || RE2::PartialMatch(line, "^( ?-+> |Removing intermediate|(?i:step) \\d+/)"))
                continue;
            lastLines.emplace_back(firstBytes(trimmed(line), 300));
            progress({lastLines.back()});
            if (lastLines.size() > linesQuoted)
                lastLines.erase(lastLines.begin());
        }
    };

    // Clean up subtracts this from a size in the list. With containerd's store, only the list has unpacked sizes.
    std::int64_t baseSize = 0;
    const Json images = SP_TRY(m_client.get("/images/json?all=1", call));
    for (const JsonView image : JsonView(images).items()) {
        if (image["Id"].text().ends_with(replacedAll(base["Id"].text(), "sha256:", "")))
            baseSize = image["Size"].integer().value_or(0);
    }
    const Json labels = {{runtimeLabel, runtime.name}, {baseSizeLabel, std::to_string(baseSize)}};
    const Content recipe = Content::of(recipeOf(runtime, base));
    const std::string target =
        fmt::format("/build?forcerm=1&t={}&labels={}&buildargs={}", urlEscaped(tagOf(runtime, base)),
                    urlEscaped(toJsonText(labels)),
                    urlEscaped(toJsonText(buildProxiesFor(m_client.url(), m_client.environment()))));
    HttpRequest request{"POST", target, "application/x-tar"};
    const FileEntry file{.name = "Dockerfile", .type = FileType::File, .size = recipe.size};
    SP_TRY(pump(tarOfOneFile({file}, recipe), collectInto(request.body, mebibyte), call.quietly()));
    progress({"Building " + runtime.name});
    Result<void> built = follow(std::move(request), onMessage, call);
    if (!isTheEnginesRefusal(built))
        return built;
    return fail(ErrorKind::Failed, "The runtime " + runtime.name + " could not be built.",
                lastLines.empty() ? built.error().detail : joined(lastLines, " / "),
                "Check the packages' names, that the base has their installer, and that the engine has a network.");
}

Result<void> EngineImages::follow(HttpRequest request, const std::function<void(JsonView)> &onMessage, const Call &call)
{
    const std::unique_ptr<HttpExchange> exchange = SP_TRY(m_client.begin(std::move(request), call));
    SP_TRY(m_client.accept(*exchange, call));
    std::string unread;
    const auto takeLines = [&](std::string_view bytes) -> Result<void> {
        SP_TRY(collectInto(unread, 4 * mebibyte)(bytes));
        const size_t whole = unread.rfind('\n') + 1;
        for (const std::string &line : split(std::string_view(unread).substr(0, whole), '\n')) {
            const Json message = trimmed(line).empty() ? Json() : SP_TRY(parseJson(line));
            const JsonView said = message;
            if (said.has("error") || said.has("errorDetail"))
                return fail(ErrorKind::Failed, "The engine could not complete the request.",
                            said.has("error") ? said["error"].text() : said["errorDetail"]["message"].text());
            onMessage(said);
        }
        unread.erase(0, whole);
        return {};
    };
    SP_TRY(pump(exchange->source(), takeLines, call.quietly()));
    return takeLines("\n");
}

} // namespace sandpiper::engine
