#include "app/cli/progress_line.h"

#include "core/base/system/descriptor.h"
#include "core/base/units.h"

#include <unistd.h>

namespace sandpiper::cli {

ProgressLine::ProgressLine(const Call &call, std::string verb)
    : m_call(call)
    , m_verb(std::move(verb))
{
    if (isatty(STDERR_FILENO))
        m_call.progress = std::bind_front(&ProgressLine::show, this);
}

ProgressLine::~ProgressLine()
{
    if (m_isShown)
        ignoreFailure(writeAll(STDERR_FILENO, "\r\x1b[K", {}));
}

void ProgressLine::show(std::uint64_t bytes)
{
    const std::scoped_lock lock(m_mutex);
    if (Deadline::clock::now() < m_next)
        return;
    m_next = Deadline::clock::now() + 200ms;
    m_isShown = true;
    ignoreFailure(writeAll(STDERR_FILENO, "\r" + m_verb + " " + formatSize(bytes) + " so far\x1b[K", m_call));
}

} // namespace sandpiper::cli
