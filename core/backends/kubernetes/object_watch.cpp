#include "core/backends/kubernetes/object_watch.h"

#include "core/base/units.h"
#include "core/transport/line_reader.h"

#include <fmt/format.h>

namespace sandpiper::kubernetes {

Result<void> ObjectWatch::run(ApiClient &api, const Call &call) const
{
    std::string version;
    while (true) {
        const Deadline began = Deadline::clock::now();
        Result<void> round;
        if (version.empty()) {
            listBegins();
            round =
                api.list(path, query, listed, call).map([&version](std::string from) { version = std::move(from); });
            if (round)
                listEnds();
        }
        if (round)
            round = follow(api, version, call);
        if (failedWith(round, ErrorKind::Conflict))
            version.clear();
        else
            SP_TRY(round);
        // A server that ends every watch at once must not be asked without a pause.
        sleepFor(std::chrono::ceil<Milliseconds>(began + 500ms - Deadline::clock::now()), call.stop);
        SP_TRY(call.check());
    }
}

/// Follows changes until the server ends the watch. Fails as Conflict if `version` is too old.
Result<void> ObjectWatch::follow(ApiClient &api, std::string &version, const Call &call) const
{
    constexpr std::chrono::seconds watchLasts = 4min;
    const std::string target =
        fmt::format("{}?{}watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}", path, query,
                    watchLasts.count(), urlEscaped(version));
    const std::unique_ptr<HttpExchange> exchange = SP_TRY(api.stream(target, call));
    LineReader lines(exchange->source(), 16 * mebibyte);
    const Call reading = call.within(watchLasts + ApiClient::requestTimeout);
    while (true) {
        // A proxy cuts a quiet watch. If the server has gone instead, the next request says so.
        const Result<std::optional<std::string>> read = lines.next(reading);
        if (failedWith(read, ErrorKind::Unreachable) || !SP_TRY(read))
            return {};
        const Json parsed = SP_TRY(parseJson(**read));
        const std::string type = JsonView(parsed)["type"].text();
        const JsonView object = JsonView(parsed)["object"];
        if (type == "ERROR")
            return fail(object["code"].integer() == 410 ? ErrorKind::Conflict : ErrorKind::Unreachable,
                        "The cluster ended the watch.", object["message"].text());
        version = object["metadata"]["resourceVersion"].text();
        if (type == "BOOKMARK")
            continue;
        SP_TRY(checkIdentity(object));
        changed(object, type == "DELETED");
    }
}

} // namespace sandpiper::kubernetes
