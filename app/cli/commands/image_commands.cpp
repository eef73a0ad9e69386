#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/gate/host_images.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct ImageArguments
{
    std::string host;
    std::string name;
    std::optional<std::string> base;
    std::optional<std::string> description;
    std::optional<std::string> system;
    std::optional<std::string> pip;
    std::optional<std::string> npm;
    bool json = false;
};

Result<int> listRuntimes(const CommandContext &context, const ImageArguments &arguments)
{
    std::optional<HostImages> images;
    std::vector<std::string> headings = {"NAME", "SOURCE", "BASE", "PACKAGES"};
    if (!arguments.host.empty()) {
        images.emplace(SP_TRY(context.fleet.host(arguments.host))->imageMaker());
        headings.insert(headings.begin() + 1, "READY");
    }
    Json array = Json::array();
    Table table(headings);
    for (const auto &[runtime, isBuiltIn, isSaved] : SP_TRY(context.fleet.runtimes().list())) {
        const char *source = !isSaved ? "built-in" : isBuiltIn ? "edited" : "yours";
        const std::optional<Image> image = images ? SP_TRY(images->imageOf(runtime, context.call)) : std::nullopt;
        array.push_back({{"name", runtime.name},
                         {"source", source},
                         {"description", runtime.description},
                         {"base", runtime.base},
                         {"system", runtime.system},
                         {"pip", runtime.pip},
                         {"npm", runtime.npm},
                         {"image", orNull(image.value_or(Image()).name)}});
        std::vector<std::string> cells = {runtime.name, source, runtime.base, joined(runtime.packages(), " ")};
        if (images)
            cells.insert(cells.begin() + 1, image ? "yes" : "no");
        table.add(cells);
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<int> setRuntime(const CommandContext &context, const ImageArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    const RuntimeStore store = context.fleet.runtimes();
    Result<Runtime> stored = store.load(arguments.name);
    const bool isNew = failedWith(stored, ErrorKind::NotFound);
    if (isNew)
        stored.error().remedy = "Add --base IMAGE to create it.";
    Runtime runtime = isNew && arguments.base ? Runtime{arguments.name} : SP_TRY(Result<Runtime>(stored));
    runtime.base = trimmed(arguments.base.value_or(runtime.base));
    runtime.description = trimmed(arguments.description.value_or(runtime.description));
    runtime.system = arguments.system ? split(*arguments.system, ' ') : runtime.system;
    runtime.pip = arguments.pip ? split(*arguments.pip, ' ') : runtime.pip;
    runtime.npm = arguments.npm ? split(*arguments.npm, ' ') : runtime.npm;
    SP_TRY(store.save(runtime, isNew ? std::nullopt : std::optional(*stored), context.call));
    return succeeded;
}

Result<int> removeRuntime(const CommandContext &context, const ImageArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(context.fleet.runtimes().remove(arguments.name, context.call));
    return succeeded;
}

Result<int> buildRuntime(const CommandContext &context, const ImageArguments &arguments)
{
    const Runtime runtime = SP_TRY(context.fleet.runtimes().load(arguments.name));
    HostImages images = SP_TRY(context.fleet.host(arguments.host))->imageMaker();
    SP_TRY(printLine(SP_TRY(images.make(runtime, progressNotes(), context.call)).name));
    return succeeded;
}

Result<int> pullImage(const CommandContext &context, const ImageArguments &arguments)
{
    SP_TRY(
        SP_TRY(context.fleet.host(arguments.host))->imageMaker().pull(arguments.name, progressNotes(), context.call));
    return succeeded;
}

} // namespace

void addImageCommands(Subcommands &commands)
{
    Subcommands runtime = commands.group("runtime", "List, edit and build the runtimes that containers are made from");
    const auto list = runtime.add("ls", "List the runtimes", listRuntimes);
    list.parser.add_option("HOST", list.arguments.host, "Also show which runtimes are ready on this host");
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");

    const auto set = runtime.add("set", "Create or change a runtime", setRuntime);
    const auto remove = runtime.add("rm", "Delete a runtime of your own, or reset a built-in runtime", removeRuntime);
    const auto build =
        runtime.add("build", "Pull and build a runtime if needed, and print its image name", buildRuntime);
    const auto pull = commands.add("pull", "Pull an image to an engine, or update it", pullImage);
    for (const auto &command : {build, pull})
        command.parser.add_option("HOST", command.arguments.host, "A Docker or Podman host")->required();
    for (const auto &command : {set, remove, build})
        command.parser.add_option("NAME", command.arguments.name, "The runtime")->required();
    pull.parser.add_option("IMAGE", pull.arguments.name, "Such as python:3.12-slim")->required();

    const auto addSetting = [&set](const char *name, std::optional<std::string> &value, const char *description) {
        set.parser.add_option_function<std::string>(
            name, [&value](const std::string &text) { value = text; }, description);
    };
    addSetting("--base", set.arguments.base, "The base image");
    addSetting("--description", set.arguments.description, "A one-line description");
    addSetting("--system", set.arguments.system, "Packages for apt or apk, separated by spaces");
    addSetting("--pip", set.arguments.pip, "Packages for pip, separated by spaces");
    addSetting("--npm", set.arguments.npm, "Packages for npm, separated by spaces");
}

} // namespace sandpiper::cli
