#include "views/files/drag_source.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/review/session_transfer.h"

#include <QDrag>
#include <QMimeData>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr std::string_view readyFolder = "ready";
constexpr size_t maxDragsKept = 8;

/// An address cannot hold a name that is not UTF-8.
std::string nameForDrag(const std::string &file)
{
    return printable(path::name(file));
}

Result<std::vector<Omission>> fetchInto(const ScratchFolder &folder, SessionHandle &session,
                                        const std::vector<std::string> &files, const Call &call)
{
    JointStop giveUp({call.stop});
    std::uint64_t earlier = 0;
    std::uint64_t total = 0;
    const auto count = [&](std::uint64_t bytes) {
        total = earlier + bytes;
        if (total > DragSource::maxSize)
            giveUp.request();
    };

    const std::string coming = folder.file("coming");
    SP_TRY(makePrivateFolder(coming));
    std::vector<Omission> leftOut;
    for (const std::string &file : files) {
        const Transfer download{.source = file, .destination = path::join(coming, nameForDrag(file))};
        const Result<FolderReport> report = carryOut(session, download, {giveUp.token(), call.deadline, count});
        if (total > DragSource::maxSize)
            return fail(ErrorKind::TooLarge, "You can drag at most " + formatSize(DragSource::maxSize) + ".", {},
                        "Use Download instead.");
        std::ranges::copy(SP_TRY(report).leftOut, std::back_inserter(leftOut));
        if (!report->clashes.empty())
            leftOut.push_back({file, "Another selected item has the same name."});
        earlier = total;
    }
    if (std::rename(coming.c_str(), folder.file(readyFolder).c_str()) != 0)
        return failSystem("Could not transfer the dragged files", errno);
    return leftOut;
}

} // namespace

DragSource::DragSource(FileAccess &access, Banner *report, QWidget *source)
    : QObject(source)
    , m_access(access)
    , m_workers(access.live().workers())
    , m_report(report)
    , m_fetching(m_workers)
{}

/// Deleting the copies may take a while, so a worker releases them.
DragSource::~DragSource()
{
    if (!m_folders.empty())
        m_workers.post({}, [folders = std::move(m_folders)] {});
}

Result<void> DragSource::fetch(const std::vector<std::string> &files)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(m_access.toRead());
    m_folders.push_back(std::make_shared<ScratchFolder>(SP_TRY(ScratchFolder::make())));
    if (m_folders.size() > maxDragsKept) {
        m_workers.post({}, [oldest = std::move(m_folders.front())] {});
        m_folders.pop_front();
    }
    m_fetching.startLong(
        m_access.key().host,
        [folder = m_folders.back(), session, files](const Call &call) {
            return fetchInto(*folder, *session, files, call);
        },
        [this](const Result<std::vector<Omission>> &leftOut) {
            if (!leftOut) {
                m_droppedEarly.clear();
                m_report->showDismissible(shown(leftOut.error()), Tone::Bad);
            } else if (!m_droppedEarly.empty()) {
                m_report->showDismissible(tr("The download is complete. Drag the files again."), Tone::Plain);
            } else if (!leftOut->empty()) {
                m_report->showDismissible(tr("Skipped %1").arg(firstFew(linesOf(*leftOut))), Tone::Warning);
            }
        });
    return {};
}

void DragSource::drag(const std::vector<ChosenFile> &files)
{
    std::vector<std::string> paths;
    std::ranges::transform(files, std::back_inserter(paths), &ChosenFile::file);
    m_report->showMessage({});
    if (const Result<void> begun = std::exchange(m_droppedEarly, {}) == paths ? Result<void>() : fetch(paths); !begun) {
        m_report->showDismissible(shown(begun.error()), Tone::Bad);
        return;
    }

    QList<QUrl> urls;
    for (const std::string &file : paths)
        urls << QUrl::fromLocalFile(
            QFile::decodeName(path::join(m_folders.back()->file(readyFolder), nameForDrag(file)).c_str()));
    auto *carried = new QMimeData;
    carried->setUrls(urls);
    auto *drag = new QDrag(parent());
    drag->setMimeData(carried);
    const QPointer<DragSource> self = this;
    const Qt::DropAction outcome = drag->exec(Qt::CopyAction);
    if (!self || !m_fetching.isRunning())
        return;
    if (outcome == Qt::IgnoreAction) {
        m_fetching.cancel();
        return;
    }
    m_droppedEarly = paths;
    m_report->showMessage(tr("The files were still downloading when you dropped them. The download continues…"),
                          Tone::Warning);
}

} // namespace sandpiper
