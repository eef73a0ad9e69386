#include "core/monitor/recorder_folder.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <fcntl.h>

namespace sandpiper {

namespace {

constexpr int recorderStatusVersion = 1;

Descriptor openLockFile(const std::string &file, int flags)
{
    return Descriptor(open(file.c_str(), O_RDWR | O_CLOEXEC | flags, 0600));
}

/// Returns the lock that is held on the file, if any. Unlike flock(), this asks without taking it.
std::optional<struct flock> lockHeldOn(const std::string &file)
{
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(openLockFile(file, 0).get(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return std::nullopt;
    return lock;
}

} // namespace

RecorderFolder::RecorderFolder(const std::string &dataFolder)
    : m_folder(path::join(dataFolder, "recorder"))
{}

std::string RecorderFolder::lockFile() const
{
    return path::join(m_folder, "lock");
}

Result<Descriptor> RecorderFolder::claim() const
{
    SP_TRY(makePrivateFolder(m_folder));
    Descriptor file = openLockFile(lockFile(), O_CREAT);
    // This kind of lock names the process that holds it.
    struct flock lock = {.l_type = F_WRLCK};
    if (file && fcntl(file.get(), F_SETLK, &lock) == 0)
        return file;
    if (file && (errno == EAGAIN || errno == EACCES))
        return fail(ErrorKind::Exists, "The recorder is running already.");
    return failSystem("Could not lock " + printable(lockFile()), errno);
}

std::optional<RecorderStatus> RecorderFolder::status() const
{
    const std::optional<struct flock> lock = lockHeldOn(lockFile());
    if (!lock)
        return std::nullopt;
    const Json document = readDocument(path::join(m_folder, "status.json"), recorderStatusVersion).value_or(Json());
    const JsonView stored = document;
    // A recorder that has only just started has not replaced its predecessor's file yet.
    if (stored["process"].integer() != lock->l_pid)
        return RecorderStatus{.process = lock->l_pid};
    return RecorderStatus{lock->l_pid, parseTimestamp(stored["since"].text()).value_or(Timestamp()),
                          stored["detached"].isTrue(), stored["program_time"].integer().value_or(0),
                          stored["unrecorded"].textMap()};
}

Result<void> RecorderFolder::save(const RecorderStatus &status) const
{
    const Json document = {{"version", recorderStatusVersion},   {"process", status.process},
                           {"since", formatUtc(status.since)},   {"detached", status.isDetached},
                           {"program_time", status.programTime}, {"unrecorded", status.unrecorded}};
    AtomicFile file = SP_TRY(AtomicFile::create(path::join(m_folder, "status.json"), 0600));
    SP_TRY(file.write(toJsonText(document, 1) + "\n"));
    return file.commit(AtomicFile::Existing::Replace, AtomicFile::Flush::No);
}

Result<Descriptor> RecorderFolder::announceWindow() const
{
    SP_TRY(makePrivateFolder(m_folder));
    Descriptor file = openLockFile(path::join(m_folder, "windows"), O_CREAT);
    struct flock lock = {.l_type = F_RDLCK};
    if (fcntl(file.get(), F_OFD_SETLK, &lock) != 0)
        return failSystem("Could not lock a file in " + printable(m_folder), errno);
    return file;
}

bool RecorderFolder::isWindowOpen() const
{
    return lockHeldOn(path::join(m_folder, "windows")).has_value();
}

} // namespace sandpiper
