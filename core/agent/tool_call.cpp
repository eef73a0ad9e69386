#include "core/agent/tool_call.h"

#include "core/base/text.h"

namespace sandpiper {

void ToolMemory::noteSeen(const std::string &file, std::string_view bytes)
{
    std::string mark = fingerprint(bytes);
    const std::scoped_lock lock(m_mutex);
    m_fingerprints[file] = std::move(mark);
}

bool ToolMemory::hasChanged(const std::string &file, std::string_view bytes)
{
    const std::string mark = fingerprint(bytes);
    const std::scoped_lock lock(m_mutex);
    return m_fingerprints.contains(file) && m_fingerprints[file] != mark;
}

std::uint64_t ToolMemory::outputRead(int job)
{
    const std::scoped_lock lock(m_mutex);
    return m_outputRead[job];
}

void ToolMemory::setOutputRead(int job, std::uint64_t bytes)
{
    const std::scoped_lock lock(m_mutex);
    m_outputRead[job] = bytes;
}

} // namespace sandpiper
