#include "core/backends/engine/containers/container_processes.h"

#include "core/backends/common/process_tree.h"
#include "core/backends/engine/containers/container.h"
#include "core/backends/shell/shell_processes.h"

namespace sandpiper::engine {

Result<std::vector<Process>> processesByEngine(EngineClient &client, const std::string &id, const Call &call)
{
    // Given any other columns, Podman runs `ps` inside the container. Docker runs it on the host, whose names for users
    // are not the container's.
    const bool isPodman = SP_TRY(client.version(call)).isPodman;
    const Json answer = SP_TRY(client.get(
        "/containers/" + urlEscaped(id) + (isPodman ? "/top?ps_args=pid,user,args" : "/top?ps_args=-eo%20pid,uid,args"),
        call));
    const std::vector<std::string> titles = JsonView(answer)["Titles"].texts();

    std::vector<Process> all;
    for (const JsonView row : JsonView(answer)["Processes"].items()) {
        const std::vector<std::string> cells = row.texts();
        Process &process = all.emplace_back();
        for (size_t column = 0; column < std::min(titles.size(), cells.size()); ++column) {
            if (titles[column] == "PID")
                process.id = cells[column];
            else if (titles[column] == "UID" || titles[column] == "USER")
                process.user = cells[column];
            else if (titles[column] == "CMD" || titles[column] == "COMMAND")
                process.command = cells[column];
        }
    }
    return all;
}

Result<std::vector<Process>> processesInContainer(EngineClient &client, EngineCommands &commands, const std::string &id,
                                                  const Call &call)
{
    const Container container = SP_TRY(Container::inspect(client, id, call));
    if (const Result<ProcessTree> tree = ProcessTree::ofContainer(id, container.processHere().value_or(0)))
        return tree->processes();
    if (container.state() == SessionState::Running) {
        if (Result<std::vector<Process>> inside = ShellProcesses(commands, commands.internalAnnouncer()).list(call))
            return inside;
    }

    // The container is paused or has no shell. An id that `kill` would not know there is worse than none.
    std::vector<Process> outside = SP_TRY(processesByEngine(client, id, call));
    if (!SP_TRY(client.version(call)).isPodman)
        std::ranges::for_each(outside, &std::string::clear, &Process::id);
    return outside;
}

} // namespace sandpiper::engine
