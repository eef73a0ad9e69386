#include "core/backends/kubernetes/login.h"

#include "core/base/secrets/masking.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper::kubernetes {
namespace {

/// Credentials from files are reread this often, since token files are rotated and kubeconfigs are edited.
constexpr Milliseconds filesLast = 1min;

/// A device code is good for about this long.
constexpr Milliseconds maxPluginTime = 15min;

bool isYes(JsonView value)
{
    const std::string text = lowercase(value.text());
    return text == "true" || text == "yes" || text == "on";
}

/// Returns the PEM text from KEY-data, or else from the file at KEY, or an empty string if there is neither.
Result<std::string> pemIn(JsonView entry, const std::string &key)
{
    std::string digits = entry[key + "-data"].text();
    std::erase_if(digits, [](unsigned char c) { return std::isspace(c); });
    if (digits.empty())
        return entry[key].text().empty() ? std::string() : readFile(entry[key].text(), mebibyte);
    if (std::optional<std::string> pem = decodeBase64(digits))
        return std::move(*pem);
    return fail(ErrorKind::Invalid, "The kubeconfig's " + key + "-data is not base64.");
}

Json clusterForPlugin(JsonView cluster, const std::string &authority)
{
    Json told = {{"server", cluster["server"].text()}, {"certificate-authority-data", encodeBase64(authority)}};
    for (const char *key : {"tls-server-name", "proxy-url"}) {
        if (cluster.has(key))
            told[key] = cluster[key].text();
    }
    if (isYes(cluster["insecure-skip-tls-verify"]))
        told["insecure-skip-tls-verify"] = true;
    for (const JsonView extension : cluster["extensions"].items()) {
        if (extension["name"].text() == "client.authentication.k8s.io/exec")
            told["config"] = extension["extension"].copy();
    }
    return told;
}

/// Runs the credential plugin, and returns the "status" of its ExecCredential.
Result<Json> askPlugin(const Context &context, const std::string &authority, const Environment &environment,
                       const Login::Listener &listener, const Call &call)
{
    const JsonView plugin = JsonView(context.user)["exec"];
    const std::string name = plugin["command"].text();
    const std::optional<std::string> program =
        contains(name, "/") ? std::optional(name) : environment.findProgram(name);
    if (!program || !fileExists(*program))
        return fail(ErrorKind::Denied,
                    fmt::format("The credential plugin {} was not found in PATH, which is {}.", printable(name),
                                printable(environment.get("PATH"))),
                    std::string(trimmed(plugin["installHint"].text())),
                    "Install it, or give its full path in the kubeconfig.");

    Json terms = {{"interactive", false}};
    if (isYes(plugin["provideClusterInfo"]))
        terms["cluster"] = clusterForPlugin(context.cluster, authority);
    std::map<std::string, std::string> variables = environment.variables();
    for (const JsonView variable : plugin["env"].items())
        variables[variable["name"].text()] = variable["value"].text();
    variables["KUBERNETES_EXEC_INFO"] =
        toJsonText({{"apiVersion", plugin["apiVersion"].text()}, {"kind", "ExecCredential"}, {"spec", terms}});
    std::vector<std::string> argv = plugin["args"].texts();
    argv.insert(argv.begin(), *program);

    const Result<ProgramOutput> ended =
        runForOutput(argv, {}, Environment(variables), call.within(maxPluginTime), listener);
    if (failedWith(ended, ErrorKind::TimedOut))
        return fail(ErrorKind::Denied, fmt::format("The credential plugin {} did not finish within {}.",
                                                   printable(name), formatDuration(maxPluginTime)));
    const ProgramOutput ran = SP_TRY(ended);
    if (ran.exitCode != 0)
        return fail(ErrorKind::Denied,
                    fmt::format("The credential plugin {} failed with exit code {}.", printable(name), ran.exitCode),
                    pluginWordsInBrief(ran.errors), "Log in with it in a terminal, then reconnect.");
    const Json answer = parseJson(ran.output).value_or(Json());
    if (JsonView(answer)["status"]["token"].text().empty()
        && JsonView(answer)["status"]["clientKeyData"].text().empty())
        return fail(ErrorKind::Denied, "The credential plugin " + printable(name) + " gave no credentials.");
    return answer["status"];
}

Result<HttpEndpoint> endpointFor(JsonView cluster, const WebAddress &address, const Environment &environment)
{
    HttpEndpoint endpoint = proxiedEndpoint(address, environment);
    if (const std::string proxy = cluster["proxy-url"].text(); !proxy.empty()) {
        endpoint.proxy = proxy;
        endpoint.proxyExceptions.clear();
    }
    if (const std::string name = cluster["tls-server-name"].text(); !name.empty() && address.isSecure) {
        endpoint.connectTo =
            fmt::format(fmt::runtime(contains(address.host, ":") ? "[{}]:{}" : "{}:{}"), address.host, address.port);
        endpoint.origin = SP_TRY(parseWebAddress(fmt::format("https://{}:{}", name, address.port))).origin;
    }
    endpoint.tls.areContents = true;
    endpoint.tls.authority = SP_TRY(pemIn(cluster, "certificate-authority"));
    endpoint.tls.skipsVerification = isYes(cluster["insecure-skip-tls-verify"]);
    return endpoint;
}

} // namespace

std::string pluginWordsInBrief(const std::string &words)
{
    constexpr size_t maxWordLength = 60;
    std::vector<std::string> all = split(replacedAll(maskSecrets(trimmed(words)), "\n", " "), ' ');
    for (std::string &word : all) {
        if (word.size() > maxWordLength)
            word = std::string(firstBytes(word, maxWordLength)) + "…";
    }
    return printable(joined(all, " "));
}

Result<Login> Login::to(const Context &context, const Environment &environment, const Listener &listener,
                        const Call &call)
{
    const JsonView user = context.user;
    // Going without these would mean acting as someone else than kubectl does.
    for (const char *key : {"auth-provider", "username", "as", "as-groups"}) {
        if (!user[key].isNull())
            return fail(ErrorKind::Unsupported, fmt::format("The kubeconfig's “{}” is not supported.", key), {},
                        "Use a token, a certificate or an exec plugin.");
    }
    const WebAddress address = SP_TRY(parseWebAddress(JsonView(context.cluster)["server"].text()));
    HttpEndpoint endpoint = SP_TRY(endpointFor(context.cluster, address, environment));
    endpoint.tls.certificate = SP_TRY(pemIn(user, "client-certificate"));
    endpoint.tls.key = SP_TRY(pemIn(user, "client-key"));
    std::string token =
        user["tokenFile"].text().empty() ? user["token"].text() : SP_TRY(readFile(user["tokenFile"].text(), mebibyte));
    Timestamp renewAt = now() + filesLast;

    if (!user["exec"].isNull() && token.empty() && endpoint.tls.key.empty()) {
        const Json given = SP_TRY(askPlugin(context, endpoint.tls.authority, environment, listener, call));
        const JsonView status = given;
        token = status["token"].text();
        endpoint.tls.certificate = status["clientCertificateData"].text();
        endpoint.tls.key = status["clientKeyData"].text();
        renewAt = parseTimestamp(status["expirationTimestamp"].text()).value_or(Timestamp::max());
    }
    token = trimmed(token);
    if (printable(token) != token)
        return fail(ErrorKind::Invalid, "The token for " + printable(context.name) + " is not one line of text.");
    // As with kubectl, no credentials go over plain HTTP.
    std::vector<std::string> headers;
    if (!token.empty() && address.isSecure)
        headers.push_back("Authorization: Bearer " + token);
    const bool isUnverified = endpoint.tls.skipsVerification;
    return Login{HttpClient(std::move(endpoint)), address.prefix, context.space, headers, token, isUnverified, renewAt};
}

} // namespace sandpiper::kubernetes
