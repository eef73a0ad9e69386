#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/gate/port_forward.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace sandpiper::cli {
namespace {

struct PortArguments
{
    std::string address;
    std::string ports;
    bool json = false;
};

/// Parses PORT or PORT:LOCAL.
Result<std::pair<int, std::optional<int>>> parsePorts(const std::string &text)
{
    const size_t colon = text.find(':');
    const auto port = parseInteger<std::uint16_t>(trimmed(text.substr(0, colon)));
    const auto local =
        colon == std::string::npos ? std::nullopt : parseInteger<std::uint16_t>(trimmed(text.substr(colon + 1)));
    if (port.value_or(0) == 0 || (colon != std::string::npos && !local))
        return fail(ErrorKind::Invalid, "Write it like 3000 or 3000:8080, with ports from 1 to 65535.");
    return std::pair<int, std::optional<int>>(*port, local);
}

Result<int> forwardPort(const CommandContext &context, const PortArguments &arguments)
{
    const auto [port, localPort] = SP_TRY(parsePorts(arguments.ports));
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.session(arguments.address));
    const std::shared_ptr<PortForward> forward = SP_TRY(PortForward::open(session, port, localPort));
    SP_TRY(printLine(fmt::format("http://127.0.0.1:{}", forward->localPort())));
    printNote(fmt::format("Port {} of {} answers there until you press Ctrl+C.", port, session->info().address()));
    const Result<void> served = forward->serve([](const Error &problem) { printError(problem); }, context.call);
    return failedWith(served, ErrorKind::Cancelled) ? succeeded : served.map([] { return succeeded; });
}

Result<int> listPorts(const CommandContext &context, const PortArguments &arguments)
{
    const std::set<int> ports = SP_TRY(SP_TRY(context.session(arguments.address))->listeningPorts(context.call));
    if (arguments.json)
        return printJson(Json(ports)).map([] { return succeeded; });
    for (const int port : ports)
        SP_TRY(printLine(std::to_string(port)));
    return succeeded;
}

} // namespace

void addPortCommands(Subcommands &commands)
{
    const auto ports = commands.add("ports", "List the TCP ports that a session listens at", listPorts);
    addAddress(ports.parser, ports.arguments.address);
    ports.parser.add_flag("--json", ports.arguments.json, "Print one JSON array");

    const auto forward = commands.add(
        "forward", "Make a session's port answer on this computer's loopback, until interrupted", forwardPort);
    addAddress(forward.parser, forward.arguments.address);
    addChecked(forward.parser, "PORT", forward.arguments.ports,
               "PORT or PORT:LOCAL. Without LOCAL, the same number is used if it is free, and otherwise another",
               [](const std::string &text) { return parsePorts(text).map([](const auto &) {}); });
    forward.parser.get_option("PORT")->required();
}

} // namespace sandpiper::cli
