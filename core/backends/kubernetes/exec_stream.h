#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/sessions/commands.h"

namespace sandpiper::kubernetes {

/// One program in a container, over the exec WebSocket. Each message's first byte says which stream it belongs to.
/// One thread may read while others write.
class ExecStream
{
public:
    enum Channel : char { Input, Output, Errors, Status, Resize };

    struct Request
    {
        std::string pod;
        std::string container;
        std::vector<std::string> argv;
        bool hasInput = false;
        bool hasTerminal = false;
    };

    struct Piece
    {
        Channel channel = Output;
        std::string bytes;
    };

    /// Starts the program. Only protocol 5 can close its input.
    [[nodiscard]] static Result<ExecStream> open(Cluster &cluster, const Request &request, int protocol,
                                                 const Call &call);

    /// Returns the next piece of output or error output, or nullopt at their end, which may come after the status. A
    /// call that times out can be repeated.
    [[nodiscard]] Result<std::optional<Piece>> next(const Call &call);

    [[nodiscard]] Result<void> send(Channel channel, std::string_view bytes, const Call &call) const;
    void closeInput() const;

    [[nodiscard]] bool hasEnded() const { return m_status.has_value(); }

    /// Returns the exit code. Fails if it is unknown, and as NotFound if there is no such program.
    [[nodiscard]] Result<int> exitCode() const;

private:
    std::unique_ptr<MessageChannel> m_channel;
    std::optional<std::string> m_status;
};

} // namespace sandpiper::kubernetes
