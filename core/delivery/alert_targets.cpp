#include "core/delivery/alert_targets.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/transport/http/http.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int targetsVersion = 1;

Result<void> checkTarget(const AlertTarget &target, const std::vector<AlertTarget> &others)
{
    SP_TRY(checkName(target.name));
    if (std::ranges::count(others, target.name, &AlertTarget::name) > 0)
        return fail(ErrorKind::Exists, "There is already a target named “" + target.name + "”.");
    if (others.size() >= AlertTargets::maxTargets)
        return fail(ErrorKind::TooLarge, "There can be at most " + counted(AlertTargets::maxTargets, "target") + ".");
    if (!std::ranges::all_of(target.tokenVariable, [](unsigned char c) { return std::isalnum(c) || c == '_'; }))
        return fail(ErrorKind::Invalid, "That is not a valid name for an environment variable.");
    if (target.format == AlertTarget::Command)
        return target.address.empty() ? fail(ErrorKind::Invalid, "A command is needed.") : Result<void>();

    const std::string scheme = HostConfig{.url = target.address}.scheme();
    if ((scheme != "https" && scheme != "http")
        || std::ranges::any_of(target.address, [](unsigned char c) { return c <= ' ' || c > '~'; }))
        return fail(ErrorKind::Invalid, "A webhook's address begins with https:// or http://, and has no spaces.");
    const WebAddress address = SP_TRY(parseWebAddress(target.address.substr(0, target.address.find('?'))));
    if (!target.tokenVariable.empty() && !address.isSecure && !address.isLoopback)
        return fail(ErrorKind::Invalid, "Over plain HTTP, others could read the token.", {}, "Use https://.");
    return {};
}

Result<AlertTarget> readTarget(FieldReader fields, const std::vector<AlertTarget> &earlier)
{
    const std::optional<AlertTarget::Format> format = AlertTarget::formatNamed(fields.text("format"));
    AlertTarget target{fields.text("name"), format.value_or(AlertTarget::PlainJson), fields.text("address"),
                       fields.text("token_env"), fields.text("ca_file")};
    for (const Json &host : fields.list("hosts"))
        target.hosts.emplace(trimmed(JsonView(host).text()));
    for (const Json &name : fields.list("kinds")) {
        const std::optional<Alert::Kind> kind = alertKindNamed(lowercase(trimmed(JsonView(name).text())));
        if (!kind)
            return fields.refuse(printable(toJsonText(name)) + " is no kind of alert");
        target.kinds.insert(*kind);
    }
    SP_TRY(fields.finish());
    if (!format)
        return fields.refuse(fmt::format("“format” must be one of {}", fmt::join(AlertTarget::formatNames, ", ")));
    if (const Result<void> checked = checkTarget(target, earlier); !checked)
        return fields.refuse("it cannot be used. "
                             + checked.error().message.substr(0, checked.error().message.size() - 1));
    return target;
}

Result<std::vector<AlertTarget>> targetsIn(const Json &document, const std::string &file)
{
    std::vector<AlertTarget> targets;
    FieldReader top(document, file);
    top.skip("version");
    for (const Json &entry : top.list("targets")) {
        AlertTarget target =
            SP_TRY(readTarget({entry, fmt::format("{}, target {}", file, targets.size() + 1)}, targets));
        targets.push_back(std::move(target));
    }
    SP_TRY(top.finish());
    return targets;
}

Failure noSuchTarget(const std::string &name)
{
    return fail(ErrorKind::NotFound, "There is no target named “" + printable(name) + "”.");
}

} // namespace

std::optional<AlertTarget::Format> AlertTarget::formatNamed(std::string_view name)
{
    const auto *found = std::ranges::find(formatNames, lowercase(name));
    return found == formatNames.end() ? std::nullopt : std::optional(static_cast<Format>(found - formatNames.begin()));
}

bool AlertTarget::wants(const Alert &alert) const
{
    return (hosts.empty() || hosts.contains(alert.subject.host)) && (kinds.empty() || kinds.contains(alert.kind));
}

std::string AlertTarget::shownAddress() const
{
    if (format == Command)
        return maskSecrets(address);
    const size_t end = address.find_first_of("/?", address.find("://") + 3);
    return end >= address.size() - 1 ? address : address.substr(0, end) + "/…";
}

AlertTargets::AlertTargets(const std::string &settingsFolder)
    : m_file(path::join(settingsFolder, "alert-targets.json"))
{}

Result<std::vector<AlertTarget>> AlertTargets::load() const
{
    return targetsIn(SP_TRY(readDocumentIfAny(m_file, targetsVersion)), m_file);
}

Result<AlertTarget> AlertTargets::find(const std::string &name) const
{
    const std::vector<AlertTarget> targets = SP_TRY(load());
    const auto found = std::ranges::find(targets, name, &AlertTarget::name);
    return found == targets.end() ? noSuchTarget(name) : Result<AlertTarget>(*found);
}

Result<void> AlertTargets::add(const AlertTarget &target, const Call &call) const
{
    return edit(
        [&target](std::vector<AlertTarget> &targets) {
            return checkTarget(target, targets).map([&] { targets.push_back(target); });
        },
        call);
}

Result<void> AlertTargets::remove(const std::string &name, const Call &call) const
{
    const auto drop = [&name](std::vector<AlertTarget> &targets) {
        return std::erase_if(targets, [&name](const AlertTarget &one) { return one.name == name; }) > 0
                   ? Result<void>()
                   : noSuchTarget(name);
    };
    return edit(drop, call);
}

Result<void> AlertTargets::edit(const std::function<Result<void>(std::vector<AlertTarget> &)> &change,
                                const Call &call) const
{
    const auto rewrite = [&](Json &document) -> Result<void> {
        std::vector<AlertTarget> targets = SP_TRY(targetsIn(document, m_file));
        SP_TRY(change(targets));
        document = {{"version", targetsVersion}, {"targets", Json::array()}};
        for (const AlertTarget &target : targets) {
            Json kinds = Json::array();
            for (const Alert::Kind kind : target.kinds)
                kinds.push_back(nameOf(kind));
            document["targets"].push_back({{"name", target.name},
                                           {"format", AlertTarget::formatNames.at(target.format)},
                                           {"address", target.address},
                                           {"token_env", target.tokenVariable},
                                           {"ca_file", target.authorityFile},
                                           {"hosts", target.hosts},
                                           {"kinds", kinds}});
        }
        return {};
    };
    return editDocument(m_file, targetsVersion, rewrite, call);
}

} // namespace sandpiper
