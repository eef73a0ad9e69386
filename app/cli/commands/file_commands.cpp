#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/review/session_transfer.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>

namespace sandpiper::cli {
namespace {

struct FileArguments
{
    std::string address;
    std::string inSandbox = ".";
    std::string onThisComputer;
    bool force = false;
    bool json = false;
    bool live = false;

    [[nodiscard]] Overwrite overwrite() const { return force ? Overwrite::Yes : Overwrite::No; }
    [[nodiscard]] std::string pathIn(const SessionHandle &session) const
    {
        return path::resolve(session.info().workDir, inSandbox);
    }
};

Result<void> printEntries(const std::vector<FileEntry> &entries, bool asJson)
{
    Json array = Json::array();
    Table table({"TYPE", "MODE", "SIZE", "MODIFIED", "NAME"});
    for (const FileEntry &entry : entries) {
        const std::string mode = entry.permissions ? fmt::format("{:04o}", *entry.permissions) : "";
        array.push_back({{"name", entry.name},
                         {"type", typeName(entry.type)},
                         {"size", orNull(entry.size)},
                         {"target", orNull(entry.target)},
                         {"mode", orNull(mode)},
                         {"modified", orNull(entry.modified ? formatUtc(*entry.modified) : "")}});
        table.add({typeName(entry.type), mode, entry.size ? formatSize(*entry.size) : "",
                   entry.modified ? formatLocal(*entry.modified) : "",
                   entry.target.empty() ? entry.name : entry.name + " -> " + entry.target});
    }
    return asJson ? printJson(array) : table.print();
}

Result<int> listFiles(const CommandContext &context, const FileArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionToRead(arguments.address, arguments.live));
    const std::string place = arguments.pathIn(*session);
    Result<Listing> listed = session->list(place, ProgressLine(context.call, "Read").call());
    if (failedWith(listed, ErrorKind::Invalid))
        listed = session->stat(place, context.call).map([](const FileEntry &file) { return Listing{{file}}; });
    Listing listing = SP_TRY(std::move(listed));

    std::ranges::sort(listing.entries, {}, &FileEntry::name);
    SP_TRY(printEntries(listing.entries, arguments.json));
    if (listing.truncated)
        return fail(ErrorKind::TooLarge,
                    "The listing is incomplete: it stops after " + counted(listing.entries.size(), "item") + ".");
    return succeeded;
}

Result<int> printFile(const CommandContext &context, const FileArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionToRead(arguments.address, arguments.live));
    SP_TRY(session->read(arguments.pathIn(*session), Files::wholeFile, untrustedOutput(STDOUT_FILENO, context.call),
                         context.call));
    return succeeded;
}

Result<int> statusOfTransfer(const Result<void> &transferred)
{
    return withForceHint(transferred).map([] { return succeeded; });
}

Result<int> statusOfTransfer(const FolderReport &report)
{
    printOmissions("Skipped", report.leftOut);
    std::vector<Omission> clashes;
    clashes.reserve(report.clashes.size());
    for (const std::string &file : report.clashes)
        clashes.push_back({file, "It already exists. Add --force to replace it."});
    printOmissions("Not replaced", clashes);
    return report.leftOut.empty() && clashes.empty() ? succeeded : failed;
}

Result<int> getFile(const CommandContext &context, const FileArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionToRead(arguments.address, arguments.live));
    const std::string file = arguments.pathIn(*session);
    std::string destination = arguments.onThisComputer;
    if (destination.ends_with('/') || openFolder(destination))
        destination = path::join(destination, path::name(file));
    if (SP_TRY(session->stat(file, context.call)).type == FileType::Folder)
        return statusOfTransfer(SP_TRY(downloadFolder(*session, file, destination, {arguments.overwrite()},
                                                      ProgressLine(context.call, "Received").call())));
    const Result<void> received =
        downloadFile(*session, file, destination, arguments.overwrite(), ProgressLine(context.call, "Received").call());
    return statusOfTransfer(received);
}

Result<int> putFile(const CommandContext &context, const FileArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.session(arguments.address, FileView::Live));
    SP_TRY(session->allowsWritingFiles());
    noteManager(session->info());
    std::string destination = arguments.pathIn(*session);
    const std::string source = path::resolve(SP_TRY(realPath(".")), arguments.onThisComputer);
    if (arguments.inSandbox.ends_with('/') || destination == session->info().workDir
        || session->stat(destination, context.call).value_or(FileEntry()).type == FileType::Folder)
        destination = path::resolve(destination, path::name(source));
    if (openFolder(arguments.onThisComputer))
        return statusOfTransfer(
            SP_TRY(carryOut(*session, {true, arguments.onThisComputer, destination, {arguments.overwrite()}},
                            ProgressLine(context.call, "Sent").call())));
    const Result<void> sent = uploadFile(*session, arguments.onThisComputer, destination, arguments.overwrite(),
                                         ProgressLine(context.call, "Sent").call());
    return statusOfTransfer(sent);
}

} // namespace

void addFileCommands(Subcommands &commands)
{
    const auto ls = commands.add("ls", "List a folder of a session, running or not", listFiles);
    const auto cat = commands.add("cat", "Print a file of a session", printFile);
    const auto get = commands.add("get", "Download a file or a folder", getFile);
    const auto put = commands.add("put", "Upload a file or a folder", putFile);
    for (const auto &command : {ls, cat, get, put})
        addAddress(command.parser, command.arguments.address);

    for (const auto &command : {ls, cat, get})
        addLiveFlag(command.parser, command.arguments.live);

    const std::string inSandbox = "A path in the session; a relative path starts at the work directory";
    ls.parser.add_option("PATH", ls.arguments.inSandbox, inSandbox);
    ls.parser.add_flag("--json", ls.arguments.json, "Print one JSON array");

    put.parser.add_option("SOURCE", put.arguments.onThisComputer, "A file or folder on this computer")->required();
    for (const auto &command : {cat, get, put})
        command.parser.add_option("PATH", command.arguments.inSandbox, inSandbox)->required();
    get.parser.add_option("DEST", get.arguments.onThisComputer, "A file or folder on this computer")->required();
    for (const auto &command : {get, put})
        command.parser.add_flag("-f,--force", command.arguments.force, "Replace existing files");
}

} // namespace sandpiper::cli
