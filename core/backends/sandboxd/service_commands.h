#pragma once

#include "core/backends/sandboxd/session_link.h"

namespace sandpiper {

/// Commands through either dialect. Their output comes at the end, as text. The protocol has no input, so input is
/// first put into hidden files in the work directory.
class ServiceCommands final : public Commands
{
public:
    explicit ServiceCommands(const SessionLink &link);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;

    /// For a session's own token, which has no other way to do it.
    [[nodiscard]] Result<void> wake(const Call &call);

private:
    [[nodiscard]] Result<CommandOutcome> send(const Command &command, const Json &variables, const Call &call);
    [[nodiscard]] Result<CommandOutcome> sendRun(const Command &command, const Json &variables, Milliseconds longest,
                                                 const Call &call);
    [[nodiscard]] Result<CommandOutcome> sendExec(const Command &command, Milliseconds longest, const Call &call);
    [[nodiscard]] Result<void> runOwn(std::vector<std::string> argv, const Json &variables, const Call &call);

    /// Writes `first` and the rest of the input to files whose names are `stem` and a number.
    [[nodiscard]] Result<void> stage(std::string first, const ByteSource &input, const std::string &stem,
                                     const Call &call);
    [[nodiscard]] Result<void> stagePart(const std::string &file, const std::string &bytes, const Call &call);

    const SessionLink &m_link;
};

} // namespace sandpiper
