#pragma once

#include "core/backends/sandboxd/commands/command_channel.h"

namespace sandpiper::sandboxd {

/// A command's input on its way into a sandbox. The protocol has no input, and its file routes reach only the work
/// directory, so it goes there in hidden, numbered parts.
class StagedInput
{
public:
    StagedInput(const SessionLink &link, CommandChannel &channel);

    /// Writes `first` and the rest of `input`.
    [[nodiscard]] Result<void> write(std::string first, const ByteSource &input, const Call &call);

    /// Wraps `argv` so that it reads the staged input. The parts are gone before it starts.
    [[nodiscard]] std::vector<std::string> feeding(std::vector<std::string> argv) const;

    /// Wraps `argv` so that it starts at once, with an input that delivers nothing until release().
    [[nodiscard]] std::vector<std::string> awaiting(std::vector<std::string> argv) const;
    [[nodiscard]] Result<void> release(const Call &call);

    /// Removes whatever is left after a failure.
    void discard();

private:
    [[nodiscard]] Result<void> writePart(const std::string &file, const std::string &bytes, const Call &call);
    [[nodiscard]] Result<void> writeByCommands(const std::string &file, std::string_view bytes, const Call &call);

    const SessionLink &m_link;
    CommandChannel &m_channel;
    std::string m_stem;
    std::string m_signal; ///< The stem of two empty files in /tmp.
};

} // namespace sandpiper::sandboxd
