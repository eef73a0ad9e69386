#include "core/backends/engine/images/client_settings.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper::engine {
namespace {

constexpr std::string_view dockerHub = "docker.io";

bool namesRegistry(const std::string &image)
{
    const std::string first = image.substr(0, image.find('/'));
    return first.size() < image.size()
           && (first == "localhost" || first != lowercase(first) || first.find_first_of(".:") != std::string::npos);
}

/// Returns "REGISTRY/PATH" or "REGISTRY", from an image's name or from a key of `auths`, which may be an old URL.
std::string placeInRegistry(std::string name)
{
    if (const size_t scheme = name.find("://"); scheme != std::string::npos)
        name = name.substr(scheme + 3, name.find('/', scheme + 3) - scheme - 3);
    const size_t slash = std::min(name.find('/'), name.size());
    const std::string registry = lowercase(name.substr(0, slash));
    const bool isHub = registry == "index.docker.io" || registry == "registry-1.docker.io";
    return (isHub ? std::string(dockerHub) : registry) + name.substr(slash);
}

/// Returns the files in the order in which the engine's own command reads them, and then the other's.
std::vector<std::string> loginFiles(bool isPodman, const Environment &environment)
{
    const std::string settings = environment.get("XDG_CONFIG_HOME");
    std::vector<std::string> files = {environment.get("REGISTRY_AUTH_FILE")};
    if (const std::string runtime = environment.get("XDG_RUNTIME_DIR"); !runtime.empty())
        files.push_back(path::join(runtime, "containers/auth.json"));
    files.push_back(
        path::join(settings.empty() ? path::join(environment.home(), ".config") : settings, "containers/auth.json"));
    files.insert(isPodman ? files.end() : files.begin(), path::join(dockerFolder(environment), "config.json"));
    std::erase(files, "");
    return files;
}

Result<Json> loginFromHelper(const std::string &helper, const std::string &server, const Environment &environment,
                             const Call &call)
{
    const std::string name = "docker-credential-" + helper;
    const std::optional<std::string> program = path::isPlainName(name) ? environment.findProgram(name) : std::nullopt;
    if (!program)
        return fail(ErrorKind::NotFound, "Your log-in is kept by " + printable(name) + ", which is not installed.");
    const ProgramOutput answer = SP_TRY(runForOutput({*program, "get"}, server, environment, call.within(2min)));
    if (answer.exitCode != 0 && contains(answer.output + answer.errors, "credentials not found"))
        return Json();
    // What it printed may have the secret in it.
    const Json found = parseJson(answer.output).value_or(Json());
    if (answer.exitCode != 0 || !found.is_object())
        return fail(ErrorKind::Denied, printable(name) + " did not give your log-in.");
    const std::string user = JsonView(found)["Username"].text();
    const std::string secret = JsonView(found)["Secret"].text();
    if (secret.empty())
        return Json();
    return user == "<token>" ? Json{{"identitytoken", secret}} : Json{{"username", user}, {"password", secret}};
}

/// Podman can have a log-in for a part of a registry, and the longest part that has the image counts.
Json loginAmong(const Json &auths, const std::string &place)
{
    Json best;
    size_t longest = 0;
    for (const auto &[key, entry] : auths.items()) {
        const std::string covered = placeInRegistry(key);
        const std::string user = JsonView(entry)["username"].text();
        const std::string encoded = JsonView(entry)["auth"].text();
        const std::string both = encoded.empty() && !user.empty() ? user + ":" + JsonView(entry)["password"].text()
                                                                  : decodeBase64(encoded).value_or("");
        const std::string token = JsonView(entry)["identitytoken"].text();
        const size_t colon = both.find(':');
        if (!(place + "/").starts_with(covered + "/") || covered.size() <= longest
            || (colon == std::string::npos && token.empty()))
            continue;
        longest = covered.size();
        best = token.empty() ? Json{{"username", both.substr(0, colon)}, {"password", both.substr(colon + 1)}}
                             : Json{{"identitytoken", token}};
    }
    return best;
}

} // namespace

std::string dockerFolder(const Environment &environment)
{
    const std::string chosen = environment.get("DOCKER_CONFIG");
    return chosen.empty() ? path::join(environment.home(), ".docker") : chosen;
}

Result<std::string> registryLoginFor(const std::string &image, bool isPodman, const Environment &environment,
                                     const Call &call)
{
    // Podman may look for a short name in any of several registries, and would show each of them the log-in.
    if (isPodman && !namesRegistry(image))
        return "";
    const std::string named = placeInRegistry(namesRegistry(image) ? image : std::string(dockerHub) + "/" + image);
    const std::string registry = named.substr(0, named.find('/'));
    const std::string place = named.substr(0, named.find_first_of(":@", registry.size()));
    const std::string server = registry == dockerHub ? "https://index.docker.io/v1/" : registry;

    for (const std::string &file : loginFiles(isPodman, environment)) {
        const Result<Json> read = readJsonFile(file);
        if (failedWith(read, ErrorKind::NotFound))
            continue;
        const Json document = SP_TRY(read);
        const JsonView settings = document;
        std::string helper = settings["credsStore"].text();
        for (const auto &[key, own] : settings["credHelpers"].textMap())
            helper = placeInRegistry(key) == registry ? own : helper;

        Json login = helper.empty() ? Json() : SP_TRY(loginFromHelper(helper, server, environment, call));
        if (login.is_null())
            login = loginAmong(settings["auths"].copy(), place);
        if (login.is_null())
            continue;
        login["serveraddress"] = server;
        return replacedAll(replacedAll(encodeBase64(toJsonText(login)), "+", "-"), "/", "_");
    }
    return "";
}

std::map<std::string, std::string> buildProxiesFor(const std::string &url, const Environment &environment)
{
    const Json document = readJsonFile(path::join(dockerFolder(environment), "config.json")).value_or(Json());
    const JsonView all = JsonView(document)["proxies"];
    const JsonView chosen = all[all.has(url) ? url : "default"];
    std::map<std::string, std::string> variables;
    for (const std::string kind : {"HTTP", "HTTPS", "FTP", "ALL", "NO"}) {
        if (const std::string value = chosen[lowercase(kind) + "Proxy"].text(); !value.empty())
            variables[kind + "_PROXY"] = variables[lowercase(kind) + "_proxy"] = value;
    }
    return variables;
}

} // namespace sandpiper::engine
