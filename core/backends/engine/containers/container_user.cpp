#include "core/backends/engine/containers/container_user.h"

#include "core/backends/engine/commands/engine_commands.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <algorithm>
#include <set>

namespace sandpiper::engine {
namespace {

// Root may have no capabilities here, and can then open only its own folders. It prints the owners of the others.
constexpr const char *openFoldersScript = R"sh(mkdir -p "$@" 2>/dev/null
for folder; do chmod 777 "$folder" 2>/dev/null || stat -c %u "$folder"; done)sh";

// An engine gives a user that has no account the home /, where nothing can be saved.
constexpr const char *addAccountScript = R"sh(grep -q "^[^:]*:[^:]*:$1:" /etc/passwd && exit
echo "sandbox:x:$1:$2::$3:/bin/sh" >>/etc/passwd && mkdir -p "$3" && chmod 777 "$3")sh";

} // namespace

void prepareForUser(const std::shared_ptr<Engine> &engine, const SessionInfo &made, const ContainerSettings &settings,
                    const Call &call)
{
    const auto runAs = [&](const std::string &user, const char *script, const std::vector<std::string> &arguments) {
        std::string printed;
        EngineCommands commands = EngineCommands(engine, made).asUser(user);
        Command command{.argv = {"sh", "-c", script, "sh"},
                        .needsWorkDir = false,
                        .timeout = EngineClient::requestTimeout,
                        .announce = commands.internalAnnouncer()};
        command.output = collectInto(printed, kibibyte);
        std::ranges::copy(arguments, std::back_inserter(command.argv));
        ignoreFailure(commands.run(command, call));
        return printed;
    };

    const bool isRoot =
        std::ranges::count(made.exposures.value_or(std::vector<Exposure>()), Exposure::Root, &Exposure::kind) > 0;
    std::vector<std::string> folders = settings.foldersToOpen;
    // A profile's root may have no capabilities, and then cannot write in the folder of the image's user.
    if ((!isRoot || JsonView(settings.request)["HostConfig"].has("CapDrop")) && !settings.ownWorkDir.empty())
        folders.push_back(settings.ownWorkDir);
    if (!folders.empty()) {
        const std::vector<std::string> owners = split(runAs("0", openFoldersScript, folders), '\n');
        for (const std::string &owner : std::set(owners.begin(), owners.end())) {
            if (parseInteger<unsigned>(owner) > 0U)
                runAs(owner, openFoldersScript, folders);
        }
    }

    const auto setsHome = [](const std::string &assignment) { return assignment.starts_with("HOME="); };
    if (isRoot || std::ranges::any_of(JsonView(settings.request)["Env"].texts(), setsHome))
        return;
    const std::vector<std::string> ids =
        split(Container::inspect(engine->client, made.id, call).map(&Container::user).value_or(""), ':');
    if (!ids.empty() && parseInteger<unsigned>(ids.front()) && parseInteger<unsigned>(ids.back()))
        runAs("0", addAccountScript, {ids.front(), ids.back(), std::string(Provision::home)});
}

} // namespace sandpiper::engine
