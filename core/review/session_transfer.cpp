#include "core/review/session_transfer.h"

#include "core/base/system/disk.h"

namespace sandpiper {
namespace {

Result<FolderReport> reportOfOneFile(const Result<void> &moved)
{
    if (failedWith(moved, ErrorKind::Exists))
        return FolderReport{.clashes = {""}};
    return moved.map([] { return FolderReport{.files = 1}; });
}

} // namespace

Result<FolderReport> carryOut(SessionHandle &session, const Transfer &transfer, const Call &call)
{
    const std::string &source = transfer.source;
    const std::string &destination = transfer.destination;
    if (!transfer.isUpload) {
        if (SP_TRY(session.stat(source, call.quietly())).type == FileType::Folder)
            return downloadFolder(session, source, destination, transfer.options, call);
        return reportOfOneFile(downloadFile(session, source, destination, transfer.options.overwrite, call));
    }
    if (!openFolder(source))
        return reportOfOneFile(uploadFile(session, source, destination, transfer.options.overwrite, call));

    FolderReport report;
    SP_TRY(session.changeFiles("Upload the folder " + destination, [&](Files &files) -> Result<void> {
        report = SP_TRY(uploadFolder(files, source, destination, transfer.options, call));
        return {};
    }));
    return report;
}

} // namespace sandpiper
