#include "core/base/system/program_file.h"

#include "core/base/call.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {

Result<void> saveProgram(const std::string &file, std::string_view bytes)
{
    AtomicFile copy = SP_TRY(AtomicFile::create(file, 0700));
    SP_TRY(copy.write(bytes));
    fchmod(copy.descriptor(), 0755);
    flock(copy.descriptor(), LOCK_EX);
    SP_TRY(copy.commit(AtomicFile::Existing::Replace, AtomicFile::Flush::No));

    // A child that another thread has just forked still has the file open for writing, which keeps it from running.
    // The lock lasts until that child has closed it too.
    const Descriptor saved(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    for (const Call waiting = Call().within(5s);
         saved && flock(saved.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK && waiting.check();)
        sleepFor(1ms, {});
    return access(file.c_str(), X_OK) == 0 ? Result<void>()
                                           : failSystem("Could not make " + printable(file) + " a program", errno);
}

} // namespace sandpiper
