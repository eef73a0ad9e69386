#include "core/backends/engine/commands/launch_error_filter.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/sessions/commands.h"

namespace sandpiper::engine {

ByteSink LaunchErrorFilter::guard(const ByteSink &sink)
{
    return [this, &sink](std::string_view bytes) -> Result<void> {
        if (m_released)
            return sink ? sink(bytes) : Result<void>();
        m_held.emplace_back(&sink, bytes);
        const std::string held = text();
        const bool mayBeOne = held.starts_with("OCI runtime exec failed") || held.starts_with("Error: runc: ")
                              || held.starts_with("Error: crun: ") || held.starts_with("Error: read unixpacket ");
        return mayBeOne && held.size() < 4 * kibibyte ? Result<void>() : release();
    };
}

Result<LaunchErrorFilter::Cause> LaunchErrorFilter::settle(int exitCode)
{
    if (m_held.empty() || exitCode < 125) {
        SP_TRY(release());
        return Cause::None;
    }
    const std::string complaint = lowercase(text());
    if (contains(complaint, "chdir"))
        return Cause::NoWorkDir;
    const bool missing =
        exitCode == notFoundExitCode || contains(complaint, "not found") || contains(complaint, "no such file");
    return missing ? Cause::NoProgram : Cause::Other;
}

std::string LaunchErrorFilter::text() const
{
    std::string all;
    for (const auto &[sink, bytes] : m_held)
        all += bytes;
    return all;
}

Result<void> LaunchErrorFilter::release()
{
    m_released = true;
    for (const auto &[sink, bytes] : std::exchange(m_held, {})) {
        if (*sink)
            SP_TRY((*sink)(bytes));
    }
    return {};
}

} // namespace sandpiper::engine
