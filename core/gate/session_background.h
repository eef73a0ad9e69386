#pragma once

#include "core/gate/session_handle.h"

namespace sandpiper {

/// A session's background commands behind the gate; see HostHandle. Listing and reading do not count as changes.
class SessionBackground final : public Background
{
public:
    /// Use SessionHandle::background().
    SessionBackground(std::shared_ptr<SessionHandle> session, Background *backend);

    Result<int> startBehind(const std::vector<std::string> &prefix, const std::vector<std::string> &argv,
                            const Call &call) override;
    Result<std::vector<BackgroundJob>> list(const Call &call) override;
    Result<BackgroundJob> read(int number, std::uint64_t offset, const ByteSink &sink, const Call &call) override;
    Result<void> kill(int number, const Call &call) override;

private:
    [[nodiscard]] Result<Background *> backend() const;

    std::shared_ptr<SessionHandle> m_session;
    Background *m_backend;
};

} // namespace sandpiper
