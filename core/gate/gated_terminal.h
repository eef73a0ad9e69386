#pragma once

#include "core/gate/host_handle.h"

namespace sandpiper {

/// A terminal that takes no input while its host is read-only.
class GatedTerminal final : public TerminalChannel
{
public:
    using Ending = Result<std::optional<int>>;

    /// `closed` is given the result of close().
    GatedTerminal(std::unique_ptr<TerminalChannel> channel, std::shared_ptr<const HostHandle> host,
                  std::function<void(const Ending &)> closed = {})
        : m_channel(std::move(channel))
        , m_host(std::move(host))
        , m_closed(std::move(closed))
    {}

    Result<size_t> read(std::span<char> buffer, const Call &call) override { return m_channel->read(buffer, call); }
    Result<void> resize(TerminalSize size, const Call &call) override { return m_channel->resize(size, call); }
    Result<std::string> foregroundProgram(const Call &call) override { return m_channel->foregroundProgram(call); }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        SP_TRY(m_host->checkWritable());
        return m_channel->write(bytes, call);
    }

    Ending close(const Call &call) override
    {
        Ending ending = m_channel->close(call);
        if (m_closed)
            m_closed(ending);
        return ending;
    }

private:
    std::unique_ptr<TerminalChannel> m_channel;
    std::shared_ptr<const HostHandle> m_host;
    std::function<void(const Ending &)> m_closed;
};

} // namespace sandpiper
