#include "core/delivery/alert_sending.h"

#include "core/base/secrets/masking.h"
#include "core/base/system/child_process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/store/alert_json.h"
#include "core/store/tokens.h"
#include "core/transport/http/http.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

constexpr Milliseconds sendingTimeout = 30s;
constexpr size_t maxAlertCharacters = 2000;

/// Slack reads markup, mentions and links in `text`, and programs that take its shape also read a bare “@channel”.
Json slackMessage(const Alert &alert)
{
    std::string text = (alert.resolvedAt ? "Resolved: " : "") + alert.text;
    for (const auto &[sign, harmless] :
         {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"@", "@\u200b"}, {"](", "]\u200b("}})
        text = replacedAll(text, sign, harmless);
    return {{"text", text}, {"mrkdwn", false}, {"parse", "none"}, {"unfurl_links", false}, {"unfurl_media", false}};
}

Json alertmanagerAlert(const Alert &alert)
{
    Json labels = {{"alertname", nameOf(alert.kind)}, {"source", "sandpiper"}, {"host", alert.subject.host}};
    if (!alert.subject.id.empty())
        labels["session"] = alert.subject.id;
    if (!alert.tenant.empty())
        labels["tenant"] = alert.tenant;
    return {{"labels", labels},
            {"annotations", {{"summary", alert.text}}},
            {"startsAt", formatUtc(alert.raisedAt)},
            {"endsAt",
             formatUtc(std::max(alert.resolvedAt.value_or(now() + 5 * alertmanagerResendInterval), alert.raisedAt))}};
}

Result<void> post(const AlertTarget &target, const Json &body, const Environment &environment, const Call &call)
{
    const size_t query = std::min(target.address.find('?'), target.address.size());
    const WebAddress address = SP_TRY(parseWebAddress(target.address.substr(0, query)));
    std::string path = address.prefix;
    if (constexpr std::string_view route = "/api/v2/alerts"; target.format == AlertTarget::Alertmanager)
        path += path.ends_with(route) ? "" : route;
    else if (path.empty() || target.address[query - 1] == '/')
        path += '/';

    HttpRequest request{"POST", path + target.address.substr(query), "application/json", toJsonText(body)};
    if (!target.tokenVariable.empty())
        request.headers = {"Authorization: Bearer "
                           + SP_TRY(Tokens::checked(environment.get(target.tokenVariable), "The token's variable"))};
    HttpEndpoint endpoint = proxiedEndpoint(address, environment);
    endpoint.tls.authority = environment.expandHome(target.authorityFile);
    endpoint.hasSecretPaths = true;

    const Result<int> status = HttpClient(endpoint).begin(request)->status(call);
    if (failedWith(status, ErrorKind::TimedOut))
        return fail(ErrorKind::TimedOut, address.origin + " did not answer in time.");
    if (SP_TRY(status) / 100 != 2)
        return fail(ErrorKind::Failed, fmt::format("{} answered with HTTP status {}.", address.origin, *status));
    return {};
}

/// The alert goes to the command's input, so nothing in it is ever read by a shell.
Result<void> runWith(const AlertTarget &target, const Json &input, const Environment &environment, const Call &call)
{
    const Result<ProgramOutput> ran =
        runForOutput({"/bin/sh", "-c", target.address}, toJsonText(input) + "\n", environment, call);
    if (failedWith(ran, ErrorKind::TimedOut))
        return fail(ErrorKind::TimedOut, "The command did not finish within " + formatDuration(sendingTimeout) + ".");
    if (SP_TRY(ran).exitCode != 0)
        return fail(ErrorKind::Failed, fmt::format("The command failed with exit code {}.", ran->exitCode),
                    maskSecrets(shortened(trimmed(ran->errors), 300)));
    return {};
}

} // namespace

Result<void> sendAlerts(const AlertTarget &target, std::span<const Alert> alerts, const Environment &environment,
                        const Call &call)
{
    Json together = Json::array();
    for (Alert alert : alerts) {
        alert.text = shortened(maskSecrets(alert.text), maxAlertCharacters);
        alert.isSilenced = false;
        alert.acknowledgedBy.clear();
        if (target.format == AlertTarget::Alertmanager)
            together.push_back(alertmanagerAlert(alert));
        else if (target.format == AlertTarget::Command)
            SP_TRY(runWith(target, alertAsJson(alert), environment, call.within(sendingTimeout)));
        else
            SP_TRY(post(target, target.format == AlertTarget::Slack ? slackMessage(alert) : alertAsJson(alert),
                        environment, call.within(sendingTimeout)));
    }
    return together.empty() ? Result<void>() : post(target, together, environment, call.within(sendingTimeout));
}

Result<void> sendTestAlert(const AlertTarget &target, const Environment &environment, const Call &call)
{
    Alert alert{.kind = Alert::HostLost,
                .subject = {"sandpiper-test"},
                .text = "This is a test of Sandpiper's alerts. Nothing is wrong.",
                .raisedAt = now()};
    SP_TRY(sendAlerts(target, {&alert, 1}, environment, call));
    alert.resolvedAt = now();
    return sendAlerts(target, {&alert, 1}, environment, call);
}

} // namespace sandpiper
