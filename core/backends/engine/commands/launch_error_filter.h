#pragma once

#include "core/model/bytes.h"

#include <vector>

namespace sandpiper::engine {

/// When a command cannot be started, an engine sends its runtime's complaint as if the command had printed it.
/// This holds back output that begins like one, until the exit code shows whether it was.
class LaunchErrorFilter
{
public:
    enum class Cause { None, NoProgram, NoWorkDir, Other };

    /// Returns a filtering sink to use in place of `sink`, which must outlive this object.
    [[nodiscard]] ByteSink guard(const ByteSink &sink);

    /// Takes the exit code and, if the command did start, passes on the output that was held back.
    [[nodiscard]] Result<Cause> settle(int exitCode);

    [[nodiscard]] std::string text() const;

private:
    [[nodiscard]] Result<void> release();

    std::vector<std::pair<const ByteSink *, std::string>> m_held;
    bool m_released = false;
};

} // namespace sandpiper::engine
